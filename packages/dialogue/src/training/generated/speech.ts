import type { Box } from '../../conversation.js';
import * as wording from './wording.js';
import { type Attribute, type Item, isPair, nounPhrase, type World } from './world.js';

/** The objects that the last message fits, and whether they are more than it asks for. */
export interface Meaning {
  fits: Item[];
  unclear: boolean;
}

/** Adds messages to a world, ending with the user's. Gives up, with `undefined`, if the scene does not suit it. */
export type Scenario = (world: World, target: Item) => Meaning | undefined;

export const ordinals = ['first', 'second', 'third', 'fourth', 'fifth'];

export function askOne(world: World, phrase: string, fits: Item[], templates = wording.aboutOne): Meaning {
  world.user(world.fill(templates, phrase));
  return { fits, unclear: fits.length > 1 };
}

export function askSeveral(world: World, phrase: string, fits: Item[], templates = wording.aboutSeveral): Meaning {
  world.user(world.fill(templates, phrase));
  return { fits, unclear: false };
}

export function definite(world: World, target: Item, said: Attribute[]): string {
  const { random } = world;
  if (said.includes('kind') && isPair(target.kind)) {
    return `${random.pick(['the', 'those', 'that pair of', 'the pair of'])} ${nounPhrase(target, said)}`;
  }
  if (said.join() === 'kind,colour' && random.chance(0.1)) {
    return `the ${target.kind} ${random.pick(['in', "that's", 'that is'])} ${target.colour}`;
  }
  return `${random.pick(['the', 'the', 'the', 'that', 'this'])} ${nounPhrase(target, said)}`;
}

/** Shows the target among others, most often of its own kind. */
export function showWith(world: World, target: Item, count: number): Item[] {
  const pool = world.random.chance(0.7) ? world.like(target, ['kind']) : world.items;
  const others = world.random.sample(
    pool.filter((item) => item !== target),
    count - 1,
  );
  const shown = world.random.shuffled([target, ...others]);
  world.preamble(world.random.chance(0.5) ? shown : []);
  if (shown.length === 1 && world.random.chance(0.4)) world.discuss(target);
  else world.offer(shown);
  return shown;
}

export const leftToRight = (items: Item[]): Item[] => items.toSorted((a, b) => (a.box as Box)[0] - (b.box as Box)[0]);

/** A phrase that picks one of `items` by its place. With no boxes it tells none of them apart. */
export function placePhrase(world: World, items: Item[], noun: string, extreme: boolean): [string, Item[]] {
  const { random } = world;
  const side = random.pick(['left', 'right']);
  const plain = [
    `the ${noun} on the ${side}`,
    `the ${side} ${noun}`,
    `the ${noun} to the ${side}`,
    `that ${noun} on my ${side}`,
  ];
  const furthest = [`the ${side}most ${noun}`, `the ${noun} on the far ${side}`, `the ${noun} furthest to the ${side}`];
  const phrase = random.pick(extreme ? [...plain, ...furthest, ...(noun === 'one' ? [`the ${side}most`] : [])] : plain);
  if (!world.boxed) return [phrase, items];
  const row = side === 'left' ? leftToRight(items) : leftToRight(items).reverse();
  if (items.length === 3 && random.chance(0.3)) {
    return [random.pick([`the middle ${noun}`, `the ${noun} in the middle`, `the ${noun} in the centre`]), [row[1]]];
  }
  if (items.length > 2 && random.chance(0.25)) {
    const place = random.integer(1, Math.min(4, items.length - 1));
    const ordinal = ordinals[place];
    return [
      random.pick([`the ${ordinal} ${noun} from the ${side}`, `the ${noun} ${ordinal} from the ${side}`]),
      [row[place]],
    ];
  }
  const heights = items.map(({ box }) => (box as Box)[1]);
  if (new Set(heights).size > 1 && random.chance(0.4)) {
    const [level, height] = random.pick([
      ['top', Math.min(...heights)],
      ['bottom', Math.max(...heights)],
    ] as const);
    const phrases = [`the ${level} ${noun}`, `the ${noun} at the ${level}`, `the ${noun} on the ${level} shelf`];
    return [random.pick(phrases), items.filter((_, i) => heights[i] === height)];
  }
  return [phrase, [row[0]]];
}

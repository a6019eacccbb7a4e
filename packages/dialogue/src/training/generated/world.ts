import type { Box, Message, SceneObject } from '../../conversation.js';
import type { Random } from '../../random.js';
import * as wording from './wording.js';

/** An object whose true attributes are known, so that labels follow from how a phrase was made. */
export interface Item extends SceneObject {
  kind: string;
  colour: string | undefined;
  shade: string | undefined;
  trait: string | undefined;
  part: string | undefined;
}

const attributes = ['kind', 'colour', 'shade', 'trait', 'part'] as const;
export type Attribute = (typeof attributes)[number];

export const isPair = (kind: string): boolean => /[^su]s$/.test(kind);

export function plural(noun: string): string {
  if (isPair(noun)) return noun;
  return /(s|sh|ch|x|to)$/.test(noun) ? `${noun}es` : `${noun.replace(/(?<=[^aeiou])y$/, 'ie')}s`;
}

export function nounPhrase(item: Item, said: Attribute[], noun = said.includes('kind') ? item.kind : 'one'): string {
  const word = (attribute: Attribute): string | undefined => (said.includes(attribute) ? item[attribute] : undefined);
  const part = word('part');
  return [word('trait'), word('shade'), word('colour'), noun, part && `with the ${part}`].filter(Boolean).join(' ');
}

export const fullName = (item: Item): string => nounPhrase(item, [...attributes]);

export function joined(phrases: string[], conjunction = 'and'): string {
  return phrases.length < 2 ? phrases[0] : `${phrases.slice(0, -1).join(', ')} ${conjunction} ${phrases.at(-1)}`;
}

/** Every object has a column of its own, so that left and right are never in doubt. */
function layOut(count: number, random: Random): Box[] {
  const rows = random.pick([1, 1, 2, 3]);
  const [step, height] = [random.integer(60, 200), random.integer(50, 300)];
  return random.shuffled([...Array(count).keys()]).map((column) => {
    const scale = 0.8 + 0.15 * random.uniform();
    return [column * step, random.integer(0, rows - 1) * height * 1.3, step * scale, height * scale];
  });
}

/** A random scene, and the conversation about it so far. */
export class World {
  readonly items: Item[];
  readonly domain: wording.Domain;
  readonly messages: Message[] = [];

  constructor(readonly random: Random) {
    this.domain = random.pick(wording.domains);
    const crowded = random.chance(0.1);
    const kinds = random.sample(this.domain.kinds, crowded ? 7 : random.integer(1, 4));
    const [coloured, detailed] = random.pick([
      [1, 0],
      [1, 0],
      [1, 0.5],
      [0.7, 0.7],
      [0, 1],
    ]);
    const colours = random.sample(wording.colours, random.integer(3, 8));
    const maybe = (chance: number, words: string[]): string | undefined =>
      random.chance(chance) ? random.pick(words) : undefined;
    const specimens = kinds.flatMap((kind) =>
      Array.from({ length: random.integer(1, crowded ? 7 : 4) }, () => {
        const colour = maybe(coloured, colours);
        const shade = /blue|green|grey|brown|pink/.test(colour ?? '') ? maybe(0.3, ['light', 'dark']) : undefined;
        return {
          kind,
          colour,
          shade,
          trait: maybe(detailed, this.domain.traits),
          part: maybe(detailed / 4, wording.parts),
        };
      }),
    );
    const boxes = random.chance(0.6) ? layOut(specimens.length, random) : [];
    this.items = random.shuffled(specimens).map((specimen, id) => {
      const item = { ...specimen, id, box: boxes[id] };
      const suffix = random.chance(0.1) ? `, $${random.integer(7, 99)}` : '';
      return { ...item, description: fullName(item).replace('with the', 'with a') + suffix };
    });
  }

  get boxed(): boolean {
    return this.items[0].box !== undefined;
  }

  /** The objects that share the attributes `said` with `target`. */
  like(target: Item, said: Attribute[], among = this.items): Item[] {
    return among.filter((item) => said.every((attribute) => item[attribute] === target[attribute]));
  }

  /** Some of the target's attributes, at least one. */
  someAttributes(target: Item): Attribute[] {
    const chances = { kind: 0.7, colour: 0.65, trait: 0.5, part: 0.5 };
    const said = (Object.keys(chances) as (keyof typeof chances)[]).filter(
      (attribute) => target[attribute] && this.random.chance(chances[attribute]),
    );
    const shade = said.includes('colour') && target.shade && this.random.chance(0.6);
    return said.length ? [...said, ...(shade ? ['shade' as const] : [])] : ['kind'];
  }

  fill(templates: string[], phrase: string, noun = ''): string {
    const { random } = this;
    return random
      .pick(templates)
      .replace('#', noun)
      .replace('%', () => random.pick(wording.verbs))
      .replace('~', () => random.pick(wording.states))
      .replace('+', () => random.pick(wording.endings))
      .replace('@', phrase)
      .replace(' ,', ',');
  }

  user(text: string): void {
    const opener = this.random.chance(0.1) ? this.random.pick(wording.leadIns) : '';
    const sentence = opener + text[0].toUpperCase() + text.slice(1) + (/\w$/.test(text) ? '.' : '');
    const casual = this.random.chance(0.25);
    this.messages.push({ role: 'user', content: casual ? text.toLowerCase().replace(/[?.!]$/, '') : sentence });
  }

  assistant(content: string, items: Item[] = []): void {
    this.messages.push({ role: 'assistant', content, objects: items.length ? items.map(({ id }) => id) : undefined });
  }

  /** The assistant shows `items`, naming them or not. */
  offer(items: Item[]): void {
    const { random } = this;
    if (this.messages.length || random.chance(0.5)) {
      this.user(random.chance(0.5) ? random.pick(wording.openers) : this.fill(wording.searches, '', items[0].kind));
    }
    const article = random.pick(['the', 'this', 'a']);
    const names = joined(
      items.map((item) => `${article} ${fullName(item)}`),
      random.pick(['and', 'or']),
    );
    const wordless = random.pick(wording.wordlessOffers[items.length > 1 ? 'several' : 'one']);
    if (random.chance(0.4)) this.assistant(wordless, items);
    else this.assistant(this.fill(wording.offers, names), this.#maybeUnlisted(items));
  }

  /** The user names `item`, and the assistant acknowledges it. */
  discuss(item: Item): void {
    this.user(this.fill(wording.aboutOne, `the ${fullName(item)}`));
    this.assistant(this.random.pick(wording.acknowledgements), this.#maybeUnlisted([item]));
  }

  /** Apps need not list the objects that a message names beyond doubt. */
  #maybeUnlisted(items: Item[]): Item[] {
    const unique = (item: Item): boolean =>
      this.like(
        item,
        attributes.filter((attribute) => item[attribute]),
      ).length === 1;
    return items.every(unique) && this.random.chance(0.3) ? [] : items;
  }

  /** Maybe some earlier talk, about none of `avoided`. */
  preamble(avoided: Item[]): void {
    const { random } = this;
    const others = this.items.filter((item) => !avoided.includes(item));
    if (random.chance(0.2)) this.assistant(random.pick(wording.greetings));
    for (let turns = random.pick([0, 0, 1, 1, 2, 3]); turns > 0 && others.length; turns--) {
      const shown = random.sample(others, random.integer(1, 3));
      if (random.chance(0.6)) this.offer(shown);
      else this.discuss(shown[0]);
    }
  }
}

/** Scenarios in which the user refuses, corrects or chooses. */
import { askOne, askSeveral, definite, ordinals, type Scenario, showWith } from './speech.js';
import * as wording from './wording.js';
import { type Item, nounPhrase, plural, type World } from './world.js';

/** The assistant offers one object, and the user asks for another. */
export const redirected: Scenario = (world, target) => {
  const { random } = world;
  const said = world.someAttributes(target);
  const fits = world.like(target, said);
  const [offered] = random.shuffled(world.items.filter((item) => !fits.includes(item)));
  if (!offered || (!said.includes('kind') && fits.length > 1)) return;
  if (random.chance(0.5)) world.offer([offered]);
  else world.assistant(random.pick(wording.checks), [offered]);
  return askOne(world, `the ${nounPhrase(target, said)}`, fits, wording.redirections);
};

export const rejected: Scenario = (world, target) => {
  const rest = world.like(target, ['kind']).filter((item) => item !== target);
  if (!rest.length) return;
  world.assistant(world.random.pick(wording.checks), [target]);
  if (world.random.chance(0.25)) return askOne(world, '', [target], wording.confirmations);
  return askOne(world, world.random.pick(['one', target.kind]), rest, wording.rejections);
};

/** The shortest phrase that fits the item alone, if there is one. */
export function uniquePhrase(world: World, item: Item): string | undefined {
  const said = ([['kind'], ['kind', 'colour'], ['kind', 'trait']] as const).find(
    (attributes) => attributes.every((name) => item[name]) && world.like(item, [...attributes]).length === 1,
  );
  return said && `the ${nounPhrase(item, [...said])}`;
}

export const corrected: Scenario = (world, target) => {
  const { random } = world;
  const other = random.pick(world.items);
  const [wanted, unwanted] = [target, other].map((item) => uniquePhrase(world, item));
  if (!wanted || !unwanted || other === target) return;
  world.preamble(world.items);
  if (target.colour && wanted.includes(target.colour) && random.chance(0.4)) {
    return askOne(
      world,
      `the ${target.kind}${random.pick([', the', '. The', ', I mean the'])} ${target.colour} one`,
      [target],
      wording.plainRequests,
    );
  }
  const [before, after] = random.pick([
    [`${unwanted}. No wait, `, ''],
    [`${unwanted}, I mean `, ''],
    [`${unwanted}. Sorry, I meant `, ''],
    ['', ` rather than ${unwanted}`],
    ['', ` instead of ${unwanted}`],
    ['', `, not ${unwanted}`],
    ['', ` but not ${unwanted}`],
  ]);
  return askOne(world, before + wanted + after, [target], wording.plainRequests);
};

export const excepted: Scenario = (world, target) => {
  const { random, items } = world;
  const kin = world.like(target, ['kind']);
  const but = random.pick(['except', 'but', 'apart from', 'other than', 'except for']);
  const name = uniquePhrase(world, target);
  if (items.length > 9 || items.length < 2) return;
  if (random.chance(0.15))
    return askSeveral(world, random.pick(['everything', 'all of the items']), items, wording.plainRequests);
  if (kin.length > 1 && kin.length < items.length && random.chance(0.4)) {
    const rest = items.filter((item) => !kin.includes(item));
    return askSeveral(world, `everything ${but} the ${plural(target.kind)}`, rest, wording.plainRequests);
  }
  if (!name) return;
  const [whole, all] = kin.length > 2 && but !== 'but' ? [`every ${target.kind}`, kin] : ['everything', items];
  return askSeveral(
    world,
    `${whole} ${but} ${name}`,
    all.filter((item) => item !== target),
    wording.plainRequests,
  );
};

export const chosenFromList: Scenario = (world, target) => {
  const { random } = world;
  const shown = showWith(world, target, random.integer(2, 5));
  const place = shown.indexOf(target);
  if (shown.length < 2) return;
  const roll = random.uniform();
  if (roll < 0.2) return askOne(world, '', [], wording.declines);
  if (roll < 0.45) return askSeveral(world, '', shown, wording.aboutTheList);
  if (roll < 0.55 && shown.length > 3) return askSeveral(world, 'the first three', shown.slice(0, 3));
  if (roll < 0.65 && shown.length > 2) return askOne(world, 'the second to last one', [shown[shown.length - 2]]);
  const numeral = random.pick([place + 1, ['one', 'two', 'three', 'four', 'five'][place]]);
  const names = [`option ${numeral}`, `number ${numeral}`, `#${place + 1}`, `the ${ordinals[place]} option`];
  if (shown.length === 2) names.push(place ? 'the latter' : 'the former', `the ${ordinals[place]} of the two`);
  return askOne(world, random.pick(names), [target]);
};

/** "Red or blue?" */
export const askedToChoose: Scenario = (world, target) => {
  const { random } = world;
  const kin = world.like(target, ['kind']);
  const attribute = random.pick(['colour', 'trait'] as const);
  const values = kin.flatMap((item) => item[attribute] ?? []);
  if (kin.length < 2 || kin.length > 3 || new Set(values).size < kin.length) return;
  askOne(world, definite(world, target, ['kind']), kin);
  const question = random.chance(0.6) ? `${values.join(' or ')}?` : world.fill(wording.questions, '', target.kind);
  world.assistant(question, random.chance(0.4) ? kin : []);
  if (random.chance(0.1)) return askOne(world, '', [], wording.declines);
  const value = target[attribute] as string;
  return askOne(world, random.pick([value, value, `the ${value}`, `the ${value} one`]), [target], wording.answers);
};

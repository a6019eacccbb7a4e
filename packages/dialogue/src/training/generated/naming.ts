/** Scenarios in which the user's words are not quite the description's. */
import { uniquePhrase } from './repairs.js';
import { askOne, askSeveral, leftToRight, type Scenario } from './speech.js';
import * as wording from './wording.js';
import { type Attribute, fullName, type Item, isPair, nounPhrase, plural } from './world.js';

function change(item: Item, fields: Partial<Item>): void {
  Object.assign(item, fields);
  item.description = fullName(item).replace('with the', 'with a');
}

/** "The plant", for a cactus. */
export const byCategory: Scenario = (world, target) => {
  const { random } = world;
  const [[general, kinds], [absent]] = random.sample(wording.categories, 2);
  const unrelated = world.items.every(({ kind }) => !wording.categories.some((row) => row.flat().includes(kind)));
  if (!unrelated) return;
  const members = [target, ...random.sample(world.items, random.pick([0, 0, 1, 2]))];
  for (const item of members) change(item, { kind: random.pick(kinds), trait: undefined });
  const said: Attribute[] = target.colour && random.chance(0.5) ? ['colour'] : [];
  const fits = world.like(target, said).filter((item) => members.includes(item));
  world.preamble(fits);
  if (random.chance(0.1)) return askOne(world, `the ${absent}`, []);
  if (fits.length > 1 && random.chance(0.4))
    return askSeveral(world, `the ${nounPhrase(target, said, plural(general))}`, fits);
  return askOne(world, `the ${nounPhrase(target, said, general)}`, fits);
};

/** "The M8 bolt", among others. */
export const byCode: Scenario = (world, target) => {
  const { random } = world;
  const kin = world.like(target, ['kind']);
  const codes = random.shuffled(random.pick(wording.codes));
  if (kin.length >= codes.length || isPair(target.kind)) return;
  for (const [at, item] of kin.entries()) change(item, { trait: codes[at] });
  world.preamble(kin);
  if (random.chance(0.5)) return askOne(world, `the ${codes[kin.length]} ${target.kind}`, []);
  const other = random.pick(kin);
  if (other !== target && random.chance(0.3) && !/ /.test(codes[0]))
    return askSeveral(world, `the ${other.trait} and ${target.trait} ${plural(target.kind)}`, [other, target]);
  return askOne(world, `the ${target.trait} ${target.kind}`, [target]);
};

/** Words that no description has, slips of the finger, and a missing article. */
export const loosely: Scenario = (world, target) => {
  const { random } = world;
  const said = [...new Set<Attribute>(['kind', ...world.someAttributes(target)])];
  const fits = world.like(target, said);
  const name = nounPhrase(target, said);
  world.preamble(fits);
  const roll = random.uniform();
  if (roll < 0.2 && target.kind.length > 5) {
    const at = random.integer(2, target.kind.length - 2);
    return askOne(world, `the ${nounPhrase(target, said, target.kind.slice(0, at) + target.kind.slice(at + 1))}`, fits);
  }
  if (roll < 0.4) return askOne(world, name, fits, wording.commands);
  if (roll < 0.5) return askOne(world, `${random.pick(['my', 'your', 'our'])} ${name}`, fits, wording.commands);
  if (roll < 0.6 && world.like(target, ['kind']).every(({ colour }) => !colour))
    return askOne(world, `the ${random.pick(wording.colours)} ${name}`, fits);
  if (roll < 0.65 && fits.length > 1)
    return askOne(world, `one of the ${plural(target.kind)}`, world.like(target, ['kind']), wording.commands);
  return askOne(world, `${random.pick(['the', 'that'])} ${random.pick(wording.opinions)} ${name}`, fits);
};

/** "The one between…", "what is next to…", "the one to the left of it". */
export const byNeighbours: Scenario = (world, target) => {
  const { random } = world;
  if (!world.boxed) return;
  const row = leftToRight(world.items);
  const [left, right] = [-1, 1].map((step): Item | undefined => row[row.indexOf(target) + step]);
  const level = (item: Item | undefined): item is Item => item?.box?.[1] === target.box?.[1];
  const noun = random.pick(['one', target.kind]);
  const ask = (place: string): ReturnType<Scenario> =>
    random.chance(0.35)
      ? askOne(world, place, [target], ["What's @?", 'What is @?', 'What is sitting @?'])
      : askOne(world, `the ${noun} ${place}`, [target]);
  if (level(left) && level(right) && random.chance(0.7)) {
    const names = random.shuffled([left, right]).map((item) => uniquePhrase(world, item));
    const pair = left.kind === right.kind && world.like(left, ['kind']).length === 2;
    if (pair) return ask(`between the ${random.pick(['', 'two '])}${plural(left.kind)}`);
    return names.every(Boolean) ? ask(`between ${names.join(' and ')}`) : undefined;
  }
  const [landmark, side] = random.pick([
    [left, 'right'],
    [right, 'left'],
  ] as const);
  if (!level(landmark) || random.chance(0.5)) return;
  const name = uniquePhrase(world, landmark);
  if (name && (!left || !right) && row.length === 2) return ask(`next to ${name}`);
  if (name && random.chance(0.5)) return askOne(world, `the ${noun} to the ${side} of ${name}`, [target]);
  world.offer([landmark]);
  return askOne(world, `the ${noun} to the ${side} of it`, [target]);
};

/** Objects in a full grid, often with no descriptions. */
export const inGrid: Scenario = (world, target) => {
  const { random, items } = world;
  const columns = items.length / 2;
  if (!Number.isInteger(columns) || columns < 2 || columns > 5) return;
  const cells = random.shuffled(items);
  const blank = random.chance(0.6);
  for (const [at, item] of cells.entries()) {
    item.box = [(at % columns) * 100, at < columns ? 0 : 120, 70, 80];
    if (blank) item.description = undefined;
  }
  const [at, noun] = [
    cells.indexOf(target),
    random.pick(blank ? ['one', 'item', 'box', target.kind] : ['one', 'item']),
  ];
  const [column, level] = [at % columns, at < columns ? 'top' : 'bottom'];
  const row = at < columns ? cells.slice(0, columns) : cells.slice(columns);
  const opposite = cells[(at + columns) % items.length];
  const side = column === 0 ? 'left' : column === columns - 1 ? 'right' : undefined;
  const roll = random.uniform();
  if (roll < 0.2)
    return askSeveral(
      world,
      random.pick([`the ${level} row`, `everything on the ${level} shelf`]),
      row,
      wording.commands,
    );
  if (roll < 0.5) {
    const relation = random.pick(level === 'top' ? ['above'] : ['below', 'under']);
    const name = !blank && uniquePhrase(world, opposite);
    if (name) return askOne(world, `${relation} ${name}`, [target], ["What's @?", 'What is hanging @?', 'The one @']);
    world.assistant(random.pick(wording.wordlessOffers.one), [opposite]);
    return askOne(world, `the one ${relation} it`, [target]);
  }
  if (!side) return askOne(world, `the ${['second', 'third', 'fourth'][column - 1]} one in the ${level} row`, [target]);
  if (roll < 0.6) return askOne(world, `the ${noun} on the ${side}`, [target, opposite]);
  const corner = `${level} ${side}`;
  return askOne(
    world,
    random.pick([`the ${corner} ${noun}`, `the ${noun} at the ${corner}`, `the ${noun} in the ${corner} corner`]),
    [target],
  );
};

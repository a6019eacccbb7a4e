import type { Random } from '../../random.js';
import type { Example } from '../examples.js';
import { byCategory, byCode, byNeighbours, inGrid, loosely } from './naming.js';
import { askedToChoose, chosenFromList, corrected, excepted, redirected, rejected } from './repairs.js';
import { askOne, askSeveral, definite, leftToRight, ordinals, placePhrase, type Scenario, showWith } from './speech.js';
import * as wording from './wording.js';
import { type Attribute, fullName, type Item, isPair, joined, nounPhrase, plural, World } from './world.js';

const numbers = ['', '', 'two', 'three', 'four'];

const described: Scenario = (world, target) => {
  const said = world.someAttributes(target);
  const fits = world.like(target, said);
  // With no noun, a kind that was under discussion would narrow the phrase.
  world.preamble(said.includes('kind') || fits.length === 1 ? fits : world.items);
  const phrase = definite(world, target, said);
  return world.random.chance(0.06)
    ? askOne(world, nounPhrase(target, said), fits, ['@', '@ please'])
    : askOne(world, phrase, fits);
};

const describedAfterOffer: Scenario = (world, target) => {
  const shown = showWith(world, target, world.random.integer(1, 3));
  const said = world.someAttributes(target);
  return askOne(world, definite(world, target, said), world.like(target, said, shown));
};

const pronoun: Scenario = (world, target) => {
  const { random } = world;
  const shown = random.chance(0.2) ? undefined : showWith(world, target, random.pick([1, 1, 2, 2, 3]));
  if (shown && random.chance(0.15)) {
    world.user(random.pick(['Do you deliver?', 'Can I pay by card?', 'When do you close?']));
    world.assistant(random.pick(['Yes, of course.', 'At six.', 'We do.']));
  }
  if (shown && shown.length > 1 && random.chance(0.4)) {
    const both = shown.length === 2 ? ['both', 'both of them', 'those two', 'the two'] : ['all three', 'all of them'];
    world.user(
      world
        .fill(wording.aboutSeveral, random.pick(['them', 'those', 'these', ...both]))
        .replace(/(are|do) them/i, '$1 they'),
    );
    return { fits: shown, unclear: false };
  }
  const pair =
    isPair(target.kind) && shown?.every(({ kind }) => isPair(kind)) ? ['that pair', 'this pair', 'that pair'] : [];
  const phrase = random.pick(['it', 'it', 'that', 'this', 'that one', 'this one', 'that thing', ...pair]);
  if (shown?.length === 1 && random.chance(0.15)) return askOne(world, '', shown, wording.followUps);
  if (shown?.length === 1 && random.chance(0.08))
    return askOne(world, random.pick(['him', 'her']), shown, wording.commands);
  return askOne(world, phrase, shown ?? world.items);
};

const counted: Scenario = (world, target) => {
  const { random } = world;
  const listed = random.chance(0.8);
  const kin = world.like(target, ['kind']);
  const order = listed ? showWith(world, target, random.integer(2, 5)) : world.boxed ? leftToRight(kin) : kin;
  if (order.length < 2) return;
  const oneKind = order.every(({ kind }) => kind === target.kind);
  const noun = (!listed && kin.length < world.items.length) || (oneKind && random.chance(0.3)) ? target.kind : 'one';
  const place = order.indexOf(target);
  if (place >= ordinals.length) return;
  if (listed && order.length > 2 && random.chance(0.25)) {
    const [phrase, fits] = random.pick([
      ['the first two', order.slice(0, 2)],
      ['the last two', order.slice(-2)],
      ['the first and the third', [order[0], order[2]]],
      ['the first and last ones', [order[0], order[order.length - 1]]],
    ] as [string, Item[]][]);
    return askSeveral(world, phrase, fits);
  }
  const ordinal = place === order.length - 1 && random.chance(0.5) ? 'last' : ordinals[place];
  return askOne(world, noun === 'one' && random.chance(0.2) ? `the ${ordinal}` : `the ${ordinal} ${noun}`, [target]);
};

const located: Scenario = (world, target) => {
  const { random } = world;
  if (!world.boxed && random.chance(0.7)) return;
  if (random.chance(0.35)) {
    const shown = showWith(world, target, random.integer(2, 3));
    return shown.length < 2 ? undefined : askOne(world, ...placePhrase(world, shown, 'one', true));
  }
  const said = random.pick<Attribute[]>([[], ['kind'], ['kind'], target.colour ? ['kind', 'colour'] : ['kind']]);
  const fits = world.like(target, said);
  world.preamble(fits);
  return askOne(world, ...placePhrase(world, fits, nounPhrase(target, said), true));
};

const besideLandmark: Scenario = (world, target) => {
  if (!world.boxed) return;
  const row = leftToRight(world.items);
  const step = world.random.pick([-1, 1]);
  const [landmark, beyond] = [1, 2].map((distance): Item | undefined => row[row.indexOf(target) + distance * step]);
  if (!landmark || landmark.kind === target.kind || landmark.box?.[1] !== target.box?.[1]) return;
  const said: Attribute[] = landmark.colour && world.random.chance(0.6) ? ['kind', 'colour'] : ['kind'];
  if (world.like(landmark, said).length > 1) return;
  const side = step > 0 ? 'left' : 'right';
  const sided = [`to the ${side} of`, `${side} of`];
  const relation = world.random.pick(
    beyond?.kind === target.kind ? sided : [...sided, 'next to', 'next to', 'beside', 'near'],
  );
  world.preamble(world.like(target, ['kind']));
  return askOne(world, `the ${target.kind} ${relation} the ${nounPhrase(landmark, said)}`, [target]);
};

const bySize: Scenario = (world, target) => {
  const kin = world.like(target, ['kind']);
  if (!target.box || kin.length < 2 || world.domain.traits.includes('small')) return;
  const [scale, words] = world.random.pick([
    [1.6, ['big', 'bigger', 'largest', 'biggest', 'taller', 'tallest', 'widest']],
    [0.55, ['small', 'smaller', 'smallest', 'little', 'shortest']],
  ] as const);
  target.box = [target.box[0], target.box[1], target.box[2] * scale, target.box[3] * scale];
  if (kin.length === 2 && world.random.chance(0.3))
    return askOne(world, `the ${words[1]} of the two ${plural(target.kind)}`, [target]);
  return askOne(world, `the ${world.random.pick(words)} ${kin.length === world.items.length ? 'one' : target.kind}`, [
    target,
  ]);
};

const several: Scenario = (world, target) => {
  const said = world.someAttributes(target).filter((attribute) => attribute !== 'part');
  const fits = world.like(target, said);
  if (fits.length < 2 || !said.length) return;
  world.preamble(said.includes('kind') ? fits : world.items);
  const nouns = nounPhrase(target, said, said.includes('kind') ? plural(target.kind) : 'ones');
  if (fits.length > 2 && world.random.chance(0.15))
    return { ...askSeveral(world, `those two ${nouns}`, fits), unclear: true };
  const exact =
    fits.length === 2 ? ['both', 'both of the', 'the two'] : fits.length < 5 ? [`the ${numbers[fits.length]}`] : [];
  const bare = isPair(target.kind) ? [] : ['the', 'the', 'those'];
  return askSeveral(world, `${world.random.pick(['all the', 'all of the', 'all', ...bare, ...exact])} ${nouns}`, fits);
};

const coordinated: Scenario = (world) => {
  const targets = world.random.sample(world.items, world.random.pick([2, 2, 2, 3]));
  const said = targets.map((item) => [...new Set<Attribute>(['kind', ...world.someAttributes(item)])]);
  const groups = targets.map((item, i) => world.like(item, said[i]));
  const fits = groups.flat();
  if (targets.length < 2 || new Set(fits).size < fits.length || fits.length > targets.length + 2) return;
  world.preamble(fits);
  askSeveral(world, joined(targets.map((item, i) => `the ${nounPhrase(item, said[i])}`)), fits);
  const open = groups.filter((group) => group.length > 1).flat();
  return open.length ? { fits: open, unclear: true } : { fits, unclear: false };
};

const clarified: Scenario = (world, target) => {
  const { random } = world;
  const shown = random.chance(0.4) ? showWith(world, target, random.integer(2, 3)) : undefined;
  const kin = shown ?? world.like(target, ['kind']);
  if (kin.length < 2) return;
  if (!shown) world.preamble(kin);
  askOne(world, shown ? random.pick(['that one', 'it', 'that']) : definite(world, target, ['kind']), kin);
  if (random.chance(0.12)) {
    world.assistant(`Do you mean the ${fullName(target)}?`, [target]);
    if (kin.length > 2 || random.chance(0.6)) return askOne(world, '', [target], wording.confirmations);
    return askOne(
      world,
      'the other one',
      kin.filter((item) => item !== target),
      ['No, @', '@', 'No, I meant @'],
    );
  }
  const choice = `${random.pick(['Do you mean', 'Which one:', ''])} ${joined(
    kin.map((item) => `the ${fullName(item)}`),
    'or',
  )}?`;
  const named = kin.length < 4 && random.chance(0.3);
  const listed = random.chance(named ? 0.8 : 0.3);
  world.assistant(named ? choice : world.fill(wording.questions, '', shown ? 'one' : target.kind), listed ? kin : []);
  if (world.boxed && random.chance(0.3)) return askOne(world, ...placePhrase(world, kin, 'one', true), wording.answers);
  if (kin.length === 2 && random.chance(0.1))
    return { ...askOne(world, 'both', kin, ['@', '@ of them', '@ please']), unclear: false };
  if (listed && named && random.chance(0.3))
    return askOne(world, `the ${ordinals[kin.indexOf(target)]} one`, [target], wording.answers);
  const said = world.someAttributes(target).filter((attribute) => attribute !== 'kind' || random.chance(0.3));
  if (!said.length) return;
  const phrase =
    said.join() === 'colour' && random.chance(0.2) ? `${target.colour}` : `the ${nounPhrase(target, said)}`;
  return askOne(world, phrase, world.like(target, said, kin), wording.answers);
};

const refused: Scenario = (world, target) => {
  const { random } = world;
  const kin = world.like(target, ['kind']);
  const rest = kin.filter((item) => item !== target);
  if (!rest.length) return;
  world.preamble(kin);
  if (random.chance(0.5)) {
    if (random.chance(0.5)) world.offer(random.shuffled(kin));
    world.offer([target]);
    const other = `the other ${random.pick(['one', target.kind])}`;
    return askOne(
      world,
      other,
      rest,
      random.chance(0.5) ? wording.aboutOne : ['Not that one, @', 'No, @', 'Not this one. @'],
    );
  }
  if (!target.colour || world.like(target, ['kind', 'colour']).length > 1) return;
  if (random.chance(0.3))
    return askSeveral(world, `all the ${plural(target.kind)} except the ${target.colour} one`, rest);
  if (random.chance(0.2))
    return askOne(world, `the ${target.kind} ${random.pick(["that isn't", 'that is not'])} ${target.colour}`, rest);
  world.offer(random.shuffled(kin));
  const second = random.pick(rest);
  if (!second.colour || random.chance(0.5)) {
    return askOne(world, `the ${target.colour} one`, rest, ['Not @, the other one', 'The other one, not @', 'Not @']);
  }
  const templates = [
    `Not @, the ${second.colour} one`,
    `The ${second.colour} one, not @`,
    `I don't want @. Give me the ${second.colour} one`,
  ];
  return askOne(world, `the ${target.colour} one`, world.like(second, ['colour'], kin), templates);
};

const nothing: Scenario = (world, target) => {
  const { random } = world;
  world.preamble([]);
  if (random.chance(0.55)) return askOne(world, '', [], wording.smallTalk);
  if (random.chance(0.4)) {
    world.user(world.fill(wording.searches, '', nounPhrase(target, ['kind', ...world.someAttributes(target)])));
    return { fits: [], unclear: false };
  }
  const absent = random.chance(0.5)
    ? { ...target, kind: random.pick(random.pick(wording.domains).kinds) }
    : { ...target, colour: random.pick(wording.colours) };
  const said: Attribute[] =
    absent.kind !== target.kind ? ['kind', 'colour'] : random.pick([['kind', 'colour'], ['colour']]);
  if (
    world.like(absent, absent.kind === target.kind ? said : ['kind']).length ||
    (!target.colour && absent.kind === target.kind)
  )
    return;
  return askOne(world, `the ${nounPhrase(absent, said)}`, []);
};

/** Each scenario, and how often it is drawn. */
const scenarios = (
  [
    [described, 7],
    [describedAfterOffer, 3],
    [pronoun, 4],
    [counted, 3],
    [located, 4],
    [besideLandmark, 1],
    [bySize, 1],
    [several, 2],
    [coordinated, 2],
    [clarified, 4],
    [refused, 2],
    [nothing, 6],
    [redirected, 2],
    [rejected, 1],
    [corrected, 2],
    [excepted, 1],
    [chosenFromList, 2],
    [askedToChoose, 2],
    [byCategory, 2],
    [byCode, 2],
    [loosely, 3],
    [byNeighbours, 2],
    [inGrid, 2],
  ] as [Scenario, number][]
).flatMap(([scenario, weight]) => Array<Scenario>(weight).fill(scenario));

/** Where the dialogue narrows a phrase, SIMMC's candidates often span the scene, so these must not train that head. */
const narrowedByDialogue = new Set([
  describedAfterOffer,
  pronoun,
  counted,
  clarified,
  refused,
  rejected,
  chosenFromList,
  askedToChoose,
  inGrid,
]);

/** A short conversation about a random scene, labelled by how it was made. */
export function generateExample(random: Random): Example {
  const scenario = random.pick(scenarios);
  for (;;) {
    const world = new World(random);
    const meaning = scenario(world, random.pick(world.items));
    if (!meaning) continue;
    const fits = meaning.fits.map(({ id }) => id);
    const objects = world.items.map(({ id, description, box }) => ({ id, description, box }));
    const { unclear } = meaning;
    return {
      turn: { objects, messages: world.messages },
      exact: true,
      unclear,
      fits,
      candidates: narrowedByDialogue.has(scenario) ? undefined : fits,
      referents: unclear ? undefined : fits,
    };
  }
}

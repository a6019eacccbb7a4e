import { wordPieceTokenizer } from '@deixis/models';
import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { tinySimmc } from '../fixtures/simmc.js';
import { readDialogues } from '../simmc/dialogues.js';
import { fromLine } from '../simmc/predictions.js';
import { viewOf } from '../simmc/system.js';
import { continuationOf, promptOf } from './belief-lines.js';
import { coreferenceRecipeSchema, coreferenceRecipes } from './coreference-recipes.js';
import { disambiguationRecipeSchema, disambiguationRecipes } from './disambiguation-recipes.js';
import { dialogueText, encodeDialogue } from './disambiguator.js';
import { generativeRecipeSchema, generativeRecipes } from './generative-recipes.js';
import { describeObjects } from './objects.js';
import { objectText, questionOf, rowMaker } from './sentences.js';

const data = tinySimmc(1);
const [dialogue] = await readDialogues(data, '2.0', 'dev');
const [second, third, fourth] = [1, 2, 3].map((position) => viewOf(dialogue, position));
const tokenizer = wordPieceTokenizer('[PAD] [UNK] [CLS] [SEP] [MASK] reply id said own jacket .'.split(' '));

test('every recipe is valid', () => {
  for (const [schema, recipes] of [
    [disambiguationRecipeSchema, disambiguationRecipes],
    [coreferenceRecipeSchema, coreferenceRecipes],
    [generativeRecipeSchema, generativeRecipes],
  ] as const)
    for (const recipe of Object.values(recipes)) expect(v.parse(schema, recipe)).toEqual(recipe);
});

test('the formats of disambiguation', () => {
  const { paper, released, baseline } = disambiguationRecipes;
  expect(dialogueText(third, paper)).toBe('[USR] Add the black jacket.');
  expect(dialogueText(third, { ...paper, history: 1 })).toBe('[SYS] Which one? [USR] Add the black jacket.');
  expect(dialogueText(third, released)).toBe('[CLS] [SYS] [USR] USER : Add the black jacket.');
  expect(dialogueText(second, baseline)).toMatch(/^<USER> Any jackets\? <SYS> We have .* <USER> What does/);
  expect(encodeDialogue(third, { ...paper, history: 'all', maxLength: 3 }, tokenizer).ids).toEqual([2, 9, 10]);
});

test("the generative baseline's lines", () => {
  const { paper } = generativeRecipes;
  expect(promptOf(second, paper)).toBe(
    'User : Any jackets? System : We have a black one and a red one. <SOM> 7, 5 <EOM> User : What does that jacket cost? => Belief State :',
  );
  expect(promptOf(third, { ...paper, exchanges: 1, objectIds: false })).toMatch(/^System : Which one\? User : Add/);
  const belief = { act: 'ASK:GET', slots: { price: 9.5, sizes: ['S', 'M'] }, requests: ['brand'] };
  const line = continuationOf({ ...dialogue.exchanges[3], ...belief }, false);
  expect(line).toBe(" ASK:GET [ price = 9.5, sizes = ['S', 'M'] ] (brand) < 7, 9 > <EOB> Added both. <EOS>");
  expect(fromLine(line).referents).toEqual([7, 9]);
});

async function ask(name: keyof typeof coreferenceRecipes, turn = second) {
  const inputs = { ...coreferenceRecipes[name].inputs, descriptions: 'catalogue', features: false } as const;
  const { context, objects } = questionOf(turn, await describeObjects([turn.scene], inputs, { data }), inputs);
  return { objects, text: [...context, objectText(objects[0], inputs)].join(' | ') };
}

const [SYSTEM, USER] = ['SYSTEM : We have a black one and a red one.', 'USER : What does that jacket cost?'];

test.each([
  ['paper', `${SYSTEM} | 7 5 | ${USER} | 7 red white jacket hanging`],
  ['no-utterance', `${SYSTEM} | 7 5 |  | 7 red white jacket hanging`],
  ['no-system-turn', ` | 7 5 | ${USER} | 7 red white jacket hanging`],
  ['no-previous-objects', `${SYSTEM} |  | ${USER} | 7 red white jacket hanging`],
  ['no-descriptions', `${SYSTEM} | 7 5 | ${USER} | 7 `],
  ['no-colours', `${SYSTEM} | 7 5 | ${USER} | 7 jacket hanging`],
  ['no-types', `${SYSTEM} | 7 5 | ${USER} | 7 red white`],
  ['no-ids', `${SYSTEM} | 7 5 | ${USER} | red white jacket hanging`],
  ['global', `${SYSTEM} | [OBJ_0] [OBJ_2] | ${USER} | [OBJ_0] red white jacket hanging`],
] as const)("the sentence of coreference's recipe %s", async (name, text) => {
  expect((await ask(name)).text).toBe(text);
});

test('counts, boxes, earlier objects, and objects that the files say little of', async () => {
  const { objects } = await ask('paper');
  expect(objects.map(({ count }) => count)).toEqual([1, 1, 2]);
  expect(objects[0].corners).toEqual([10 / 780, 20 / 605, 90 / 780, 220 / 605]);
  expect((await ask('no-counts')).objects[2].count).toBe(0);
  expect((await ask('no-boxes')).objects[0].corners).toEqual([0, 0, 0, 0]);
  expect((await ask('all-previous-objects', third)).text).toContain('| 7 5 |');
  expect((await ask('global', fourth)).objects[1]).toMatchObject({ name: '[OBJ_345]', description: '', count: 0 });
});

test('of two objects of one class, the one mentioned last stays', () => {
  const scenes = new Map([['front', [7, 2, 5].map((id) => ({ id, label: id === 2 ? 'shirt' : 'jacket' }))]]);
  const { objects } = questionOf(second, { scenes }, coreferenceRecipes['no-duplicates'].inputs);
  expect(objects.map(({ id }) => id)).toEqual([5, 2]);
});

test("a sentence fits, keeps its object, and loses the assistant's words first", () => {
  const length = fc.nat(70);
  const property = fc.property(fc.tuple(length, length, length), fc.integer({ min: 1, max: 8 }), (lengths, own) => {
    const context = ['reply', 'id', 'said'].map((word, at) => `${word} `.repeat(lengths[at]));
    const objects = [{ name: 'own', description: 'own '.repeat(own - 1) }];
    const [{ encoding }] = rowMaker(tokenizer, coreferenceRecipes.paper.inputs)({ context, objects });
    const [reply, ...rest] = [5, 6, 7, 8].map((token) => encoding.ids.filter((id) => id === token).length);
    expect(encoding.ids).toHaveLength(Math.min(50, 5 + own + lengths[0] + lengths[1] + lengths[2]));
    expect(encoding.typeIds.filter(Boolean)).toHaveLength(own + 1);
    if (reply) expect(rest).toEqual([lengths[1], lengths[2], own]);
  });
  fc.assert(property, { seed: 1 });
});

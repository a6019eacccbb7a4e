import { wordPieceTokenizer } from '@deixis/models';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tinySimmc } from '../fixtures/simmc.js';
import { memoryFolder, validate } from '../folder.js';
import { settingsFor } from '../loop/settings.js';
import { Random } from '../random.js';
import { formatLabel } from '../references/labels.js';
import { baselineFinder, groundTurns } from './evaluate.js';
import { makeExample } from './examples.js';
import { groundingScores } from './metrics.js';
import { groundingRecipeSchema, groundingRecipes } from './recipes.js';
import { shapeTurns } from './shape-turns.js';
import { encodeTurn } from './text.js';
import { simmcTurns } from './turns.js';

const words = '[PAD] [UNK] [CLS] [SEP] user system : . item red hat left right second'.split(' ');
const tokenizer = wordPieceTokenizer(words);
const reader = (setUp, maxTrainingTokens = 32) => ({
  setUp,
  tokenizer,
  model: {
    maxTrainingTokens,
    normalizeText: (text) => text,
    preprocessing: { resize: { shortestEdge: 32, longestEdge: 64 } },
  },
});
const read = ({ encoding: { ids }, tokens }) =>
  [ids, tokens.map((at) => ids[at])].map((each) => each.map((id) => words[id]).join(' '));
const hat = (position) => ({ type: 'hat', attributes: 'red', position });

describe("a turn's text", () => {
  const messages = ['red', 'hat hat', 'left hat'].map((content, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content,
  }));

  test('is all references, mirrored with the picture, or a stand-in for none', () => {
    const turn = { messages, references: [hat('left'), hat('Right')] };
    expect(read(encodeTurn(reader('modular'), turn))[1]).toBe('red hat left . red hat right');
    expect(read(encodeTurn(reader('modular'), turn, true))[1]).toBe('red hat right . red hat left');
    expect(read(encodeTurn(reader('modular'), { messages, references: [] }))).toEqual(['[CLS] item [SEP]', 'item']);
  });

  test('end to end, refers by its last message, and loses the oldest first', () => {
    const within = (limit) => read(encodeTurn(reader('end-to-end', limit), { messages }));
    expect(within(13)).toEqual(['[CLS] user : red system : hat hat user : left hat [SEP]', 'user : left hat']);
    expect(within(12)).toEqual(['[CLS] system : hat hat user : left hat [SEP]', 'user : left hat']);
    expect(within(5)).toEqual(['[CLS] user : left [SEP]', 'user : left']);
  });
});

describe('augmentation', () => {
  const image = { width: 40, height: 30, data: new Uint8Array(40 * 30 * 4) };
  const example = (box, position, seed) =>
    makeExample(
      reader('modular'),
      { image, boxes: [box, [5, 5, 0, 3]], messages: [], references: [hat(position)] },
      { shortestEdges: [16, 24], crop: 1, flip: 0.5, cropOrdinals: false, random: new Random(seed) },
    );

  test('keeps each box whole and on its object, and drops those with no area', async () => {
    const side = fc.integer({ min: 1, max: 10 });
    const property = fc.asyncProperty(fc.tuple(fc.nat(30), fc.nat(20), side, side), fc.nat(), async (box, seed) => {
      const { targets, window, flip } = await example(box, '', seed);
      const [[x, y, width, height], [left, top, across, down]] = [targets[0].box, window];
      expect(targets).toHaveLength(1);
      expect(left >= 0 && top >= 0 && left + across <= 40 && top + down <= 30).toBe(true);
      expect(Math.min(x - width / 2, y - height / 2, 1 - x - width / 2, 1 - y - height / 2)).toBeGreaterThan(-1e-9);
      expect(left + ((flip ? 1 - x : x) - width / 2) * across).toBeCloseTo(box[0], 9);
      expect(top + (y + height / 2) * down).toBeCloseTo(box[1] + box[3], 9);
    });
    await fc.assert(property, { seed: 1 });
  });

  test('does not crop under an ordinal', async () => {
    expect((await example([18, 13, 4, 4], 'second', 1)).window).toEqual([0, 0, 40, 30]);
  });
});

describe("SIMMC's turns", () => {
  const labelled = (...dialogues) => {
    const messages = [{ role: 'user', content: 'x' }];
    const lines = dialogues.map((dialogue) =>
      formatLabel({ dialogue, turn: 1, model: 'm', messages, references: [hat('')] }),
    );
    return memoryFolder(new Map([['dev.jsonl', new TextEncoder().encode(lines.join(''))]]), 'labels');
  };

  test('are the ambiguous ones, with their history, boxes and labels', async () => {
    const data = tinySimmc(2);
    await data.write('images/front.png', new Uint8Array(3));
    const turns = await simmcTurns(data, 'dev', { labels: labelled(1, 2) });
    const [first, second] = [await turns.at(0), await turns.at(1)];
    expect(turns).toMatchObject({ count: 2, skipped: 0, labelledBy: ['m'] });
    expect(first.messages.map(({ content }) => content).at(-1)).toBe('What does that jacket cost?');
    expect([first.boxes.flat(), first.references]).toEqual([[10, 20, 80, 200, 300, 20, 80, 200], [hat('')]]);
    expect(second.image).toBe(first.image);
    await expect(simmcTurns(data, 'dev', { labels: labelled(1) })).rejects.toThrow('no label for turn 1 of dialogue 2');
  });

  test('need pictures', async () => {
    await expect(simmcTurns(tinySimmc(), 'dev')).rejects.toThrow('has no picture for any ambiguous turn of dev');
  });
});

test('generated turns repeat, differ between splits, and say in the dialogue what their references say', async () => {
  const pictures = new Set();
  for (const split of ['train', 'dev', 'test']) {
    for (let index = 0; index < 30; index++) {
      const { image, messages, references, boxes } = await shapeTurns(split, 30).at(index);
      pictures.add(image.data.join());
      expect((await shapeTurns(split, 99).at(index)).boxes).toEqual(boxes);
      for (const slot of Object.values(references[0])) expect(JSON.stringify(messages)).toContain(slot);
    }
  }
  expect(pictures.size).toBe(90);
});

test("the recipes are valid, and give the published tensors the paper's rates", () => {
  for (const recipe of Object.values(groundingRecipes)) validate(groundingRecipeSchema, recipe, 'recipe');
  const rates = (recipe, ...names) => names.map((name) => settingsFor(`${name}.weight`, groundingRecipes[recipe]).lr);
  expect(rates('mdetr', 'backbone.0.body.layer2.0.conv1', 'class_embed')).toEqual([1e-5, 5e-5]);
  expect(
    rates('uninext', 'detr.detr.backbone.0.backbone.res3.0.conv1', 'text_encoder.body.model.x', 'detr.resizer.fc'),
  ).toEqual([1e-5, 1e-5, 1e-4]);
});

test('the baselines choose among true boxes: all of them, or one', async () => {
  const [all, random] = await Promise.all(
    ['all', 'random'].map((name) => groundTurns(shapeTurns('dev', 50), baselineFinder(name))),
  );
  expect(groundingScores(all, { threshold: 0 }).recall).toBe(1);
  expect(groundingScores(all, { threshold: 0 }).precision).toBeLessThan(0.7);
  expect(random.map(({ predicted }) => predicted.length)).toEqual(Array(50).fill(1));
  expect(() => baselineFinder('previous')).toThrow('no baseline "previous"');
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tinySimmc } from '../fixtures/simmc.js';
import { encodeJson, memoryFolder } from '../folder.js';
import { baseline } from './baselines.js';
import { readDialogues } from './dialogues.js';
import { type EvaluationTask, evaluate } from './evaluate.js';
import { accuracy, objectF1 } from './metrics.js';
import { readSceneFiles, readScenes, turnAt } from './scenes.js';

describe('reading', async () => {
  const data = tinySimmc(1);
  const [dialogue] = await readDialogues(data, '2.0', 'dev');
  const scenes = await readScenes(data, [dialogue], 'catalogue');

  test('swaps height and width, keeps empty boxes, and describes prefabs', () => {
    expect(turnAt(dialogue, 0, scenes).objects).toEqual([
      { id: 7, description: 'red and white jacket', box: [10, 20, 80, 200] },
      { id: 2, description: 'folded blue shirt with spots', box: [780, 603, 0, 2] },
      { id: 5, description: 'black jacket', box: [300, 20, 80, 200] },
    ]);
  });

  test('follows a change of scene', () => {
    const { objects, messages } = turnAt(dialogue, 3, scenes);
    expect(objects).toEqual([{ id: 9, description: 'brown coffee table in wood' }, { id: 5 }]);
    expect(messages[1].objects).toEqual([5]);
  });

  test('shows a turn neither its reply nor any user annotation', () => {
    expect(turnAt(dialogue, 2, scenes).messages).toEqual([
      { role: 'user', content: 'Any jackets?' },
      { role: 'assistant', content: 'We have a black one and a red one.', objects: [7, 5] },
      { role: 'user', content: 'What does that jacket cost?' },
      { role: 'assistant', content: 'Which one?', objects: [] },
      { role: 'user', content: 'Add the black jacket.' },
    ]);
  });

  test('gives no description when asked for none', async () => {
    const { objects } = turnAt(dialogue, 0, await readScenes(data, [dialogue], 'none'));
    expect(objects.map(({ description }) => description)).toEqual([undefined, undefined, undefined]);
  });

  test('takes no scene for its twin with or without "m_"', async () => {
    await expect(readSceneFiles(data, ['back'])).rejects.toThrow('has no file public/back_scene.json');
    await expect(readSceneFiles(data, ['m_front'])).rejects.toThrow('has no file public/m_front_scene.json');
  });

  test('names a missing or faulty file', async () => {
    const folder = memoryFolder(new Map(), 'data');
    await expect(readDialogues(folder, '2.1', 'dev')).rejects.toThrow(
      'data has no file simmc2.1_dials_dstc11_dev.json',
    );
    await folder.write('simmc2_dials_dstc10_dev.json', encodeJson({ dialogue_data: [{}] }));
    await expect(readDialogues(folder, '2.0', 'dev')).rejects.toThrow('dialogue_data[0].dialogue_idx: is missing');
  });
});

describe('metrics', () => {
  test('agree with a case worked on paper', () => {
    const scores = objectF1([
      { gold: [1, 1, 2], predicted: [2, 3, 3] },
      { gold: [], predicted: [4] },
    ]);
    expect(scores).toMatchObject({ precision: 1 / 3, recall: 1 / 2, f1: expect.closeTo(0.4) });
    expect(scores.standardError).toBeCloseTo(0.08 * (4 * Math.sqrt(1 / 8) + 9 * Math.sqrt(2 / 27)), 12);
    const outcomes = [true, true, true, false].map((predicted) => ({ gold: true, predicted }));
    expect(accuracy(outcomes)).toEqual({ accuracy: 0.75, standardError: Math.sqrt(3) / 8 });
  });

  test('are zero, not NaN, with nothing to count', () => {
    expect(objectF1([{ gold: [], predicted: [] }])).toEqual({ precision: 0, recall: 0, f1: 0, standardError: null });
  });

  test('swap precision and recall when gold and prediction swap', () => {
    const ids = fc.array(fc.nat(6));
    const property = fc.property(fc.array(fc.record({ gold: ids, predicted: ids })), (outcomes) => {
      const swapped = objectF1(outcomes.map(({ gold, predicted }) => ({ gold: predicted, predicted: gold })));
      const { precision, recall, f1 } = objectF1(outcomes);
      expect(swapped).toMatchObject({ precision: recall, recall: precision, f1: expect.closeTo(f1, 12) });
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('baselines', () => {
  const score = async (task: EvaluationTask, name: Parameters<typeof baseline>[0], count = 2) =>
    (await evaluate({ task, data: tinySimmc(count), split: 'dev', system: baseline(name) })).scores;

  test('the previous objects, broken down', async () => {
    expect(await score('coreference', 'previous')).toMatchObject({
      precision: 1 / 3,
      recall: 1 / 4,
      forbiddenInputs: [],
      breakdown: {
        fashion: { turns: 4, precision: 1 / 3 },
        furniture: { turns: 4 },
        ambiguous: { turns: 2, precision: 1 / 2, recall: 1 },
        afterClarification: { turns: 2, f1: 0 },
      },
    });
    expect(await score('coreference', 'all-previous')).toMatchObject({ precision: 3 / 6, recall: 3 / 4 });
  });

  test('chance, and every object', async () => {
    expect(await score('disambiguation', 'random', 500)).toMatchObject({ accuracy: expect.closeTo(0.5, 1) });
    expect(await score('coreference', 'random-5', 500)).toMatchObject({ recall: expect.closeTo(1 / 24, 1.5) });
    expect(await score('candidates', 'all')).toMatchObject({ precision: 2 / 3, recall: 1 });
    await expect(score('candidates', 'previous')).rejects.toThrow('does coreference, not candidates');
  });
});

describe('prediction files', () => {
  const score = (task: EvaluationTask, name: string, text: string) =>
    evaluate({ task, data: tinySimmc(1), split: 'dev', predictions: { name, bytes: new TextEncoder().encode(text) } });
  const listed = (...predictions: unknown[]) => JSON.stringify([{ dialog_id: 1, predictions }]);
  const lines = [
    'no belief state here',
    'User : 3 of them => Belief State : ASK:GET [ size = 12 ] (price) < 7, 2 > | 7 | <EOB> Which? <EOS>',
    ' [  ] () < 5 > <EOB> <EOB>',
    ' [  ] () < 9 > <EOB>',
  ];

  test.each([
    ['plain', `${lines.join('\n')}\n`],
    ['from Windows', `\ufeff${lines.join('\r\n')}\r\n\r\n`],
  ])('lines, %s: a gold object of the other scene is a miss', async (_, text) => {
    expect((await score('coreference', 'p.txt', text)).scores).toMatchObject({
      turns: 4,
      precision: 2 / 3,
      recall: 2 / 4,
    });
    expect((await score('candidates', 'p.txt', text)).scores).toMatchObject({ turns: 1, precision: 1, recall: 1 / 2 });
  });

  test('a list may omit turns, and the scores say so', async () => {
    const { scores } = await score('disambiguation', 'p.json', listed({ turn_id: 1, disambiguation_label: 1 }));
    expect(scores).toMatchObject({ accuracy: 1, turns: 1, omitted: 1 });
  });

  test.each([
    ['coreference', 'p.txt', lines.join('\n')],
    ['candidates', 'p.txt', lines.join('\n')],
    [
      'disambiguation',
      'p.json',
      listed({ turn_id: 1, disambiguation_label: 1 }, { turn_id: 2, disambiguation_label: 1 }),
    ],
  ] as const)('a %s submission scores as its source did', async (task, name, text) => {
    const first = await score(task, name, text);
    expect((await score(task, 'submission.json', first.submission)).scores).toEqual(first.scores);
  });

  test.each([
    ['coreference', 'p.txt', lines[3], 'p.txt predicts 1 turns, but this split has 4'],
    ['coreference', 'p.json', listed(), 'p.json holds no coreference predictions'],
    ['coreference', 'p.json', '{"dialogue_data": [{"dialogue_idx": 2, "dialogue": []}]}', 'turns align by position'],
    ['disambiguation', 'p.json', listed({ turn_id: 8 }), 'no turn 8 of dialogue 1'],
    ['disambiguation', 'p.json', listed({ turn_id: 1 }, { turn_id: 1 }), 'predicted twice'],
    [
      'disambiguation',
      'p.json',
      listed({ turn_id: 1, disambiguation_label: 2 }),
      'disambiguation_label: must be 0 or 1',
    ],
    ['disambiguation', 'p.json', '[', 'p.json is not valid JSON'],
  ] as const)('refuses faulty file %#', async (task, name, text, message) => {
    await expect(score(task, name, text)).rejects.toThrow(message);
  });
});

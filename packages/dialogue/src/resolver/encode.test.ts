import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Message } from '../conversation.js';
import { Lexicon } from '../language/lexicon.js';
import { hash, Random } from '../random.js';
import { generateExample } from '../training/generated/scenarios.js';
import { decide } from './decide.js';
import { encodeTurn, OBJECT_FEATURES } from './encode.js';
import { acts, contextOf } from './judge.js';
import { Regression } from './regression.js';

/** One piece to a word, and no two words alike. */
const lexicon = new Lexicon((text) => [2 + (hash(text) % 98)], [0, 1], new Float32Array(100), 1);
const user = (content: string): Message => ({ role: 'user', content });
const generated = (count: number) => {
  const random = new Random(7);
  return Array.from({ length: count }, () => generateExample(random));
};

test('any text and any boxes give bounded features of the stated width', () => {
  const words = 'the that red mug left of second from not other two both and , . next to one constructor é'.split(' ');
  const phrase = fc.array(fc.constantFrom(...words), { maxLength: 14 }).map((list) => list.join(' '));
  const text = fc.oneof(phrase, phrase, fc.string({ unit: 'binary' }));
  const side = fc.oneof(fc.nat(500), fc.double({ min: 0, noNaN: true, noDefaultInfinity: true }));
  const object = fc.record({ description: text, box: fc.tuple(side, side, side, side) }, { requiredKeys: [] });
  const property = fc.property(fc.array(object, { minLength: 1, maxLength: 6 }), text, text, text, (scene, a, b, c) => {
    const objects = scene.map((fields, id) => ({ ...fields, id }));
    const messages: Message[] = [user(a), { role: 'assistant', content: b, objects: [0, scene.length - 1] }, user(c)];
    const turn = encodeTurn({ objects, messages }, lexicon);
    for (const { features } of turn.objects) {
      expect(features).toHaveLength(OBJECT_FEATURES);
      expect(features.every((value) => Math.abs(value) <= 8)).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('ids, system messages and messages after the last user message change nothing', () => {
  for (const { turn } of generated(50)) {
    const objects = turn.objects.map((object) => ({ ...object, id: `sku-${object.id}` }));
    const renamed = turn.messages.map((message) => ({
      ...message,
      objects: message.objects?.map((id) => `sku-${id}`),
    }));
    const messages: Message[] = [
      { role: 'system', content: 'Sell the red one.' },
      ...renamed,
      { role: 'assistant', content: 'This one.', objects: ['sku-0'] },
    ];
    const { earlier, ...encoded } = encodeTurn(turn, lexicon);
    expect(encodeTurn({ objects, messages }, lexicon)).toMatchObject(encoded);
  }
});

test('the ambiguity head cannot tell how long the history is', () => {
  const actModel = new Regression(
    Float32Array.from({ length: 64 * acts.length }, (_, at) => Math.sin(at) / 8),
    acts.length,
  );
  const inputs = (turn) => contextOf(encodeTurn(turn, lexicon).earlier, actModel);
  const long = generated(300).filter(({ turn }) => turn.messages.length > 3);
  expect(long.length).toBeGreaterThan(50);
  for (const { turn } of long) expect(inputs({ ...turn, messages: turn.messages.slice(-3) })).toEqual(inputs(turn));
});

test('the literal reading agrees with how generated conversations were made', () => {
  const examples = generated(400);
  const agreeing = examples.filter(({ turn, unclear }) => encodeTurn(turn, lexicon).literallyUnclear === unclear);
  expect(agreeing.length / examples.length).toBeGreaterThan(0.95);
  expect(examples.filter(({ unclear }) => unclear).length).toBeGreaterThan(50);
});

test('refuses a message beyond the window, and takes earlier ones of any length', () => {
  const long = user('mug '.repeat(511));
  expect(() => encodeTurn({ objects: [], messages: [user('Hi'), long] }, lexicon)).toThrow(
    'messages[1].content: its 513 tokens pass the limit of 512',
  );
  expect(encodeTurn({ objects: [], messages: [long, user('Hi')] }, lexicon).tokens).toHaveLength(3);
});

test('an answer has referents or two or more candidates, never both', () => {
  const probability = fc.float({ min: 0, max: 1, noNaN: true });
  const property = fc.property(probability, fc.array(probability), (unclear, fit) => {
    const answer = decide(
      fit.map((_, id) => ({ id })),
      { ambiguous: 1, unclear, fit, referent: fit, candidate: fit },
    );
    expect(answer.ambiguous).toBe(answer.ambiguity > 0.5);
    expect(answer.ambiguous ? answer.referents : answer.candidates).toEqual([]);
    expect(answer.candidates.length >= 2).toBe(answer.ambiguous);
    expect(answer.scores).toHaveLength(fit.length);
  });
  fc.assert(property, { seed: 1 });
});

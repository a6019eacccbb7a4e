import { createRuntime } from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import type { Message } from '../conversation.js';
import { gist, typedCases } from '../fixtures/typed.js';
import { decide } from './decide.js';
import { loadResolver } from './files.js';

const runtime = await createRuntime();
const resolver = await loadResolver({ runtime });
afterAll(() => runtime.destroy());

const user = (content: string): Message => ({ role: 'user', content });
const batched = await resolver.score(typedCases.map(({ conversation }) => conversation));

test.each(typedCases.map((typed, at) => ({ ...typed, at })))('$title', ({ conversation, expected, at }) => {
  expect(gist(decide(conversation.objects, batched[at]))).toEqual(expected);
});

test('returns ids and boxes as given', async () => {
  const objects = [
    { id: 1, description: 'light blue jeans', box: [40, 300, 90, 240] },
    { id: 'sku-7', description: 'black jeans' },
  ];
  const messages = [
    { role: 'assistant', content: 'These two are on sale.', objects: [1, 'sku-7'] },
    user('How much is that pair?'),
  ];
  const answer = await resolver.resolve({ objects, messages });
  const score = expect.any(Number);
  expect(answer).toMatchObject({ ambiguous: true, referents: [], scores: [{ id: 1 }, { id: 'sku-7' }] });
  expect(answer.candidates).toContainEqual({ id: 1, score, box: [40, 300, 90, 240] });
  expect(answer.candidates).toContainEqual({ id: 'sku-7', score });
});

test('a turn scores the same alone, padded in a batch, beside other calls, and with its objects reversed', async () => {
  const liveBytes = runtime.stats().liveBytes;
  const picks = [0, 10, 30];
  const calls = picks
    .map((at) => typedCases[at].conversation)
    .map(({ objects, messages }) => ({ objects: objects.toReversed(), messages }));
  const answers = await Promise.all(calls.map((conversation) => resolver.resolve(conversation)));
  for (const [call, at] of picks.entries()) {
    const referent = answers[call].scores.map((scores) => scores.referent).reverse();
    expect(referent).toEqual(batched[at].referent.map((value) => expect.closeTo(value, 4)));
  }
  expect(runtime.stats().liveBytes).toBe(liveBytes);
});

test('an empty scene has nothing to refer to', async () => {
  const answer = await resolver.resolve({ objects: [], messages: [user('That one.')] });
  expect(answer).toEqual({ ambiguous: false, ambiguity: 0, referents: [], candidates: [], scores: [] });
});

test('finds one object among more than are compared at once, after 1,000 messages', async () => {
  const kinds = ['red box', 'blue crate', 'green barrel', 'black drum'];
  const objects = Array.from({ length: 340 }, (_, id) => ({
    id,
    description: id === 234 ? 'yellow forklift' : kinds[id % 4],
    box: [(id % 50) * 20, Math.floor(id / 50) * 20, 18, 18],
  }));
  const talk = Array.from({ length: 500 }, (_, id) => [
    user('What else?'),
    { role: 'assistant', content: 'This.', objects: [id % objects.length] },
  ]);
  const answer = await resolver.resolve({ objects, messages: [...talk.flat(), user('Where is the yellow forklift?')] });
  expect(gist(answer)).toEqual({ ambiguous: false, ids: [234] });
});

test('says so once disposed', async () => {
  resolver.dispose();
  expect(runtime.stats().liveBytes).toBe(0);
  await expect(resolver.resolve(typedCases[0].conversation)).rejects.toThrow('disposed');
});

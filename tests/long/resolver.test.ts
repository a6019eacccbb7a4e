import { loadResolver } from '@deixis/dialogue';
import { PerObjectLxmert, padBatch, Weights } from '@deixis/models';
import { createRuntime, profile } from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import { coreferenceRecipes } from '../../packages/dialogue/src/first-paper/coreference-recipes.js';
import { developmentCases, gist, unseenCases } from '../../packages/dialogue/src/fixtures/typed.js';
import { decide } from '../../packages/dialogue/src/resolver/decide.js';

const runtime = await createRuntime();
const resolver = await loadResolver({ runtime });
afterAll(() => runtime.destroy());

// Only the share is printed, so that nobody learns the test set's hard cases.
test.each([
  ['development', developmentCases, 0.9],
  ['test', unseenCases, 0.85],
])('most %s turns in other domains are exactly right', async (name, cases, floor) => {
  const scores = await resolver.score(cases.map(({ conversation }) => conversation));
  const right = cases.filter(
    ({ conversation, expected }, at) =>
      JSON.stringify(gist(decide(conversation.objects, scores[at]))) === JSON.stringify(expected),
  );
  console.log(`${name}: ${right.length} of ${cases.length} turns`);
  expect(right.length / cases.length).toBeGreaterThan(floor);
});

/** Those of the matrix products and attention that `run` dispatches. A multiply-add is two. */
async function operations(run) {
  const counts = (await profile(runtime, run)).map(({ kernel, problem: p }) => {
    if (kernel === 'matmul') return [p, 2 * (p.batch ?? 1) * p.m * p.n * p.k];
    return [p, kernel === 'attention' ? 4 * p.batch * p.heads * p.queries * p.keys * p.headSize : 0];
  });
  // The dispatches of one call share its problem.
  return [...new Map(counts).values()].reduce((sum, count) => sum + count);
}

const OBJECTS = 28;

function turn(scale) {
  const objects = Array.from({ length: OBJECTS * scale }, (_, id) => ({
    id,
    description: `${['grey', 'black', 'red'][id % 3]} ${['jacket', 'blouse'][id % 2]}`,
    box: [id * 30, 0, 28, 60],
  }));
  const talk = Array.from({ length: 4 * scale }, (_, id) => [
    { role: 'user', content: 'Do you have any jackets?' },
    { role: 'assistant', content: 'How about these?', objects: [2 * id, 2 * id + 2] },
  ]);
  const content = 'Can you tell me the price of the grey jacket on the left and the black one next to it?';
  return { objects, messages: [...talk.flat(), { role: 'user', content }] };
}

test("a turn takes under a hundredth of the operations of the paper's model, and grows with the scene", async () => {
  const [usual, tenfold] = [
    await operations(() => resolver.resolve(turn(1))),
    await operations(() => resolver.resolve(turn(10))),
  ];
  const { config, inputs } = coreferenceRecipes.paper;
  const model = new PerObjectLxmert(Weights.random(runtime, { std: 0 }), { ...config, vocab_size: 8 });
  const zeros = (length) => Array(length).fill(0);
  // Objects never see each other there, so one object's count is multiplied.
  const perObject = await operations(() =>
    model.forward({
      ...padBatch(runtime, [{ ids: zeros(inputs.maxLength), typeIds: zeros(inputs.maxLength) }], 1),
      visualFeats: runtime.tensor(zeros(2048), [1, 2048]),
      visualPos: runtime.tensor(zeros(4), [1, 4]),
      counts: runtime.tensor(new Int32Array(1)),
    }),
  );
  console.log(`Operations: ${usual} ours, ${tenfold} at ten times the size, ${OBJECTS * perObject} the paper's`);
  expect(OBJECTS * perObject).toBeGreaterThan(100 * usual);
  expect(tenfold).toBeLessThan(12 * usual);
});

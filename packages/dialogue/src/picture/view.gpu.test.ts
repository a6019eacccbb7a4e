import { memoryFiles, pipeline } from '@deixis/models';
import { expect, test } from 'vitest';
import { privateRuntime } from '../../../models/test/runtime.js';
import { fixture } from '../../../models/test/support.js';
import { View } from './view.js';

const [width, height] = [1400, 40];
const halves = Uint8Array.from({ length: 3 * width * height }, (_, at) =>
  at % 3 === ((at / 3) % width < width / 2 ? 0 : 2) ? 220 : 0,
);

test('a long picture is seen in parts, gives its colours, and is freed', async () => {
  const runtime = await privateRuntime();
  const find = await pipeline('zero-shot-object-detection', memoryFiles(await fixture('vision/owlvit')), { runtime });
  const image = { width, height, data: halves };
  const view = await View.of(find, image);
  const [{ boxes, scores }] = await view.ask(['the hat']);
  const [whole] = (await find.scores(image, 'the hat')).scores;
  expect(scores.slice(0, whole.length)).toEqual([...whole]);
  expect(boxes.length).toBeGreaterThan(whole.length);
  const sides = [800, 100].map((x) => [x, 0, 500, 40]);
  expect([await view.colours(sides), await view.colours([])]).toEqual([['blue', 'red'], []]);
  view.dispose();
  find.dispose();
  expect(runtime.stats().liveBytes).toBe(0);
});

import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { privateRuntime } from '../test/runtime.js';
import { fixture } from '../test/support.js';
import { BertModel, loadImage, loadModel, loadModelAs, memoryFiles, pipeline } from './index.js';

const contents = await fixture('vision/resnet');
const STALLED = 'http://localhost/stalled';

// A server that never answers.
beforeEach(() => {
  vi.stubGlobal(
    'fetch',
    vi.fn(async (_, { signal }) => {
      signal?.throwIfAborted();
      await new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
    }),
  );
});
afterEach(() => vi.unstubAllGlobals());

const requested = (count) => vi.waitFor(() => expect(fetch).toHaveBeenCalledTimes(count));

test('a lost device rejects loads that wait for a config or a picture', async () => {
  const runtime = await privateRuntime();
  const loads = Promise.allSettled([
    loadModel(runtime, STALLED),
    loadModelAs(runtime, BertModel, STALLED),
    pipeline('feature-extraction', STALLED, { runtime }),
    loadImage(runtime, STALLED),
  ]);
  await requested(4);
  runtime.device.destroy();
  for (const { reason } of await loads) expect(reason.message).toMatch(/^The GPU device was lost/);
});

test('a call that waits for its picture ends with its signal, or with the pipeline', async () => {
  const classify = await pipeline('image-classification', memoryFiles(contents), { runtime: await privateRuntime() });
  const controller = new AbortController();
  const [aborted, disposed] = [classify(STALLED, { signal: controller.signal }), classify(STALLED)];
  await requested(2);
  controller.abort(new Error('Enough'));
  await expect(aborted).rejects.toThrow(/^Enough$/);
  classify.dispose();
  await expect(disposed).rejects.toThrow('has been disposed');
});

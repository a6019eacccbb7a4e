import { add, narrow, replay, valueAndGradAsync } from '@deixis/runtime';
import { expect, test } from 'vitest';
import { expectClose, largest } from '../../test/compare.js';
import { testRuntime } from '../../test/runtime.js';
import { fixture, parse, withConfig } from '../../test/support.js';
import { inTorchLayout } from '../layers/convolution.js';
import { loadModelAs } from '../load-model.js';
import { memoryFiles } from '../sources/files.js';
import { FasterRCNN } from './faster-rcnn.js';

const rt = await testRuntime();
const files = await fixture('rcnn/faster-rcnn');
const { shape, images, given, found, losses, everyFifthGradient } = parse(files['expected.json']);
const model = await loadModelAs(rt, FasterRCNN, memoryFiles(files));
const values = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, at) => ((at * at) % 10007) / 5003 - 1);
const batch = rt.tensor(values, shape);
const pixelValues = narrow(batch, 0, 0, 1);

test("reads Detectron2's pickle, and reports the mask branch as unmatched", () => {
  expect(model.unmatched).toEqual(['roi_heads.mask_head.predictor.bias']);
});

test('gives the features and classes of given boxes as torchvision does', async () => {
  const outputs = model.forward({ pixelValues, boxes: rt.tensor(given.boxes.flat(), [1, given.boxes.length, 4]) });
  expectClose(await outputs.roiFeatures.read(), given.roiFeatures, 'features');
  expectClose(await outputs.probabilities.read(), given.probabilities, 'probabilities');
});

test('finds the boxes that torchvision finds, also when replayed', async () => {
  const size = { width: images[0].width, height: images[0].height };
  const detect = replay(rt, (pixels) => model.detect({ pixelValues: pixels, size, original: size }));
  detect(rt.zeros(pixelValues.shape));
  const { boxes, scores, classes, count } = detect(pixelValues);
  const { length } = (await scores.read()).filter((score) => score > model.threshold);
  expect((await count.read())[0]).toBeGreaterThan(length);
  expect([...(await classes.read()).subarray(0, length)]).toEqual(found.classes);
  expectClose((await scores.read()).subarray(0, length), found.scores, 'scores');
  expectClose((await boxes.read()).subarray(0, 4 * length), found.boxes, 'boxes');
  detect.dispose();
});

async function lossesOf(gold) {
  const reads = {};
  const { gradients } = await valueAndGradAsync(model.parameters, function* () {
    const parts = yield* model.losses({ pixelValues: batch, images: gold }, () => 0);
    for (const [name, loss] of Object.entries(parts)) reads[name] = loss.read();
    return Object.values(parts).reduce((total, loss) => add(total, loss));
  });
  for (const name in reads) reads[name] = (await reads[name])[0];
  return { parts: reads, gradients };
}

test("has torchvision's losses and gradients, and ignores a gold box with no area", async () => {
  const empty = { box: [80, 60, 80, 62], label: 0 };
  const { parts, gradients } = await lossesOf(
    images.map((image) => ({ ...image, objects: [empty, ...image.objects] })),
  );
  for (const name in losses) expectClose([parts[name]], [losses[name]], name);
  expect([...gradients.keys()].sort()).toEqual(Object.keys(everyFifthGradient).sort());
  const floor = 0.01 * largest(Object.values(everyFifthGradient).flat());
  for (const [name, gradient] of inTorchLayout(gradients)) {
    const sampled = (await gradient.read()).filter((_, at) => at % 5 === 0);
    expectClose(sampled, everyFifthGradient[name], name, floor);
  }
});

test('learns only the background from pictures with no objects', async () => {
  const { parts } = await lossesOf(images.map((image) => ({ ...image, objects: [] })));
  expect(parts).toMatchObject({ anchorDeltas: 0, boxDeltas: 0 });
  expect(Math.min(parts.objectness, parts.classes)).toBeGreaterThan(0);
});

test.each([
  [{ anchor_sizes: [8, 16] }, /anchor_sizes is \[8,16\], but must be a list of 5 sizes/],
  [{ proposals: 0.5 }, /proposals is 0.5, but must be a whole number/],
  [{ score_threshold: 2 }, /score_threshold is 2, but must be a number from 0 to 1/],
  [{ head_width: 32 }, /fc1.weight" has shape \[16, 72\], but the config needs \[32, 72\]/],
])('refuses the config %j', async (changes, message) => {
  await expect(loadModelAs(rt, FasterRCNN, memoryFiles(withConfig(files, changes)))).rejects.toThrow(message);
});

import { detectorRecipes, evaluateDetector, loadDetector, memoryFolder, trainDetector } from '@deixis/dialogue';
import { FasterRCNN, iou, preprocess, toCorners, uploadPixels, Weights } from '@deixis/models';
import { add, createRuntime, valueAndGradAsync } from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import { shapeScene } from '../../packages/dialogue/src/detector/shapes.js';
import { shapePictures } from '../../packages/dialogue/src/fixtures/shape-pictures.js';

const runtime = await createRuntime({ limits: 'default' });
afterAll(() => runtime.destroy());

const allFinite = (values) => values.every(Number.isFinite);

test("the paper's R50-FPN detects, labels boxes and takes gradients at 800×1333", async () => {
  const config = { num_labels: 169, score_threshold: 0, pixel_std: [57, 57, 58] };
  const model = new FasterRCNN(Weights.random(runtime, { seed: 1 }), config);
  const scene = shapeScene(1, { width: 1333, height: 800, objects: [20, 20], sides: [20, 500] });
  const image = preprocess(uploadPixels(runtime, scene), model.preprocessing);
  const { pixelValues, size } = image;
  expect(pixelValues.shape).toEqual([1, 800, 1344, 3]);

  const before = runtime.stats().dispatches;
  const [boxes, scores, count] = await runtime.scope(() => {
    const found = model.detect(image);
    return Promise.all([found.boxes.read(), found.scores.read(), found.count.read()]);
  });
  const { dispatches, allocatedBytes } = runtime.stats();
  console.log(`${dispatches - before} dispatches, ${Math.round(allocatedBytes / 1e6)} MB allocated`);
  expect([...count]).toEqual([141]);
  expect(boxes.every((value, at) => value >= 0 && value <= (at % 2 ? 800 : 1333))).toBe(true);
  expect(scores.every((score, at) => score > 0 && score <= (scores[at - 1] ?? 1))).toBe(true);

  // The same boxes come round again, up to the limit of a scene.
  const objects = scene.objects.map(({ box }, label) => ({ box: toCorners(box), label }));
  const corners = Array.from({ length: 2000 }, (_, at) => objects[at % objects.length].box).flat();
  const features = await runtime.scope(() =>
    model.forward({ pixelValues, boxes: runtime.tensor(corners, [1, 2000, 4]) }).roiFeatures.read(),
  );
  const row = (at) => features.subarray(at * 2048, (at + 1) * 2048);
  expect(allFinite(features)).toBe(true);
  expect(row(1999)).toEqual(row(1999 % objects.length));
  expect(row(0)).not.toEqual(row(1));

  const trained = new Map([...model.parameters].filter(([name]) => !/\.(stem|res2|norm)\./.test(name)));
  const { value, gradients } = await valueAndGradAsync(trained, function* () {
    const losses = yield* model.losses({ pixelValues, images: [{ ...size, objects }] }, () => 0.5);
    return Object.values(losses).reduce((total, loss) => add(total, loss));
  });
  expect((await value.read())[0]).toBeGreaterThan(0);
  expect(gradients.size).toBe(trained.size);
  const deepest = await gradients.get('backbone.bottom_up.res3.0.conv1.weight').read();
  expect([allFinite(deepest), deepest.some(Boolean)]).toEqual([true, true]);
  console.log(`${Math.round(runtime.stats().allocatedBytes / 1e6)} MB allocated after a training step`);
  model.dispose();
});

test('a small Faster R-CNN learns to detect coloured shapes from random weights', async () => {
  const recipe = {
    ...detectorRecipes.paper,
    start: null,
    model: {
      bottleneck: false,
      stem_width: 16,
      depths: [1, 1],
      widths: [16, 32],
      pyramid_channels: 16,
      anchor_sizes: [14, 22, 32],
      proposals_per_level: 50,
      proposals: 20,
      training_proposals_per_level: 50,
      training_proposals: 32,
      anchor_samples: 64,
      region_samples: 24,
      pooler_resolution: 4,
      canonical_size: 80,
      head_width: 64,
      score_threshold: 0.5,
      detection_iou: 0.3,
      detections: 10,
      shortest_edge: 64,
      pixel_std: [57, 57, 58],
    },
    shortestEdges: [64],
    steps: 1400,
    batchSize: 8,
    accumulate: 1,
    optimizer: { kind: 'adamw', lr: 3e-3, weightDecay: 0.01, maxGradNorm: 5 },
    schedule: { kind: 'cosine', warmUp: 0.05 },
    validateEvery: 700,
    checkpointEvery: 700,
  };
  const out = memoryFolder();
  await trainDetector({ runtime, out, recipe, pictures: shapePictures(0, 2000) });

  const detector = await loadDetector({ runtime, model: out });
  const unseen = shapePictures(10_000, 100);
  const { accuracy, finding } = await evaluateDetector(detector, unseen);
  let [right, total] = [0, 0];
  for (const picture of unseen.pictures) {
    const scene = await picture.read();
    const found = await detector.find(scene);
    const isFound = ({ box, label }) => found.some((other) => other.label === label && iou(other.box, box) > 0.5);
    right += scene.objects.filter(isFound).length;
    total += scene.objects.length;
  }
  console.log({ accuracy, ...finding, foundAndLabelled: right / total, total });
  expect(Math.min(accuracy, finding.ap, finding.precision, right / total)).toBeGreaterThan(0.9);
});

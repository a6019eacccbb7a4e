import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { loadResolver } from '@deixis/dialogue';
import { iou, loadImage, openModel, pipeline, preprocess, readPreprocessing } from '@deixis/models';
import { expect, onTestFinished, test } from 'vitest';
import { expectClose } from '../../packages/models/test/compare.js';
import { testRuntime } from '../../packages/models/test/runtime.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
// Another picture, with what tests/reference/hub_vision.py wrote for it.
const { PARITY, PICTURE = fixture('shop.jpg'), EXPECTED = fixture('vision.json') } = process.env;
const expected = JSON.parse(readFileSync(EXPECTED, 'utf8'));
const runtime = await testRuntime();
const slow = test.runIf(PARITY === 'all');

async function open(task, name) {
  const run = await pipeline(task, name, { runtime });
  onTestFinished(() => run.dispose());
  const compare = (label, actual, wanted) =>
    console.log(`${name}, ${label}: relative error ${expectClose(actual, wanted, label).toExponential(1)}`);
  return { run, compare, wanted: expected[name] };
}

async function expectLogits(name) {
  const { run, compare, wanted } = await open('image-classification', name);
  const ranked = await run(PICTURE, { topK: 1000 });
  const order = [...wanted.keys()].sort((a, b) => wanted[b] - wanted[a]);
  compare(
    'logits',
    ranked.map(({ logit }) => logit),
    order.map((id) => wanted[id]),
  );
  expect(ranked.slice(0, 20).map(({ label }) => label)).toEqual(order.slice(0, 20).map((id) => run.model.labels[id]));
  expect(run.model.unmatched).toEqual([]);
}

test("ResNet-50's logits equal PyTorch's", () => expectLogits('microsoft/resnet-50'));

slow("timm's ResNet-18's logits equal PyTorch's", () => expectLogits('timm/resnet18.a1_in1k'));

test("DETR's detections equal PyTorch's", async () => {
  const { run, compare, wanted } = await open('object-detection', 'facebook/detr-resnet-50');
  const found = await run(PICTURE, { threshold: 0, topK: 10 });
  expect(found.map(({ label }) => label)).toEqual(wanted.labels);
  compare(
    'scores',
    found.map(({ score }) => score),
    wanted.scores,
  );
  compare(
    'boxes',
    found.flatMap(({ box }) => box),
    wanted.boxes,
  );
  expect(run.model.unmatched).toEqual([]);
});

slow("DETR's outputs equal PyTorch's", async () => {
  const name = 'facebook/detr-resnet-50';
  const { run, compare, wanted } = await open('object-detection', name);
  const { pixelValues } = preprocess(await loadImage(runtime, PICTURE), await readPreprocessing(await openModel(name)));
  const { logits, predBoxes } = run.model.forward({ pixelValues });
  compare(
    'logits',
    (await logits.read()).filter((_, index) => index % 7 === 0),
    wanted.logits,
  );
  compare('predBoxes', await predBoxes.read(), wanted.predBoxes);
});

slow("OWL-ViT's token ids, scores and boxes equal PyTorch's", async () => {
  const { run, compare, wanted } = await open('zero-shot-object-detection', 'google/owlvit-base-patch32');
  for (const { text, ids } of wanted.encodings)
    expect(run.tokenizer.encode(text, { maxLength: 1000 }).ids, text).toEqual(ids);
  const { scores, boxes } = await run.scores(PICTURE, wanted.queries);
  compare(
    'scores',
    scores.flatMap((row) => [...row]),
    wanted.scores,
  );
  compare('boxes', boxes[0].flat(), wanted.boxes);
});

slow('a dialogue and a bare picture lead to the right box', async () => {
  const resolver = await loadResolver({ runtime });
  onTestFinished(() => resolver.dispose());
  const image = new Blob([readFileSync(fixture('shop.jpg'))]);
  const turns = ['How much is that jacket?', 'Which one do you mean?', 'The green one.'];
  const messages = turns.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content }));
  const [red, green] = [
    [42, 175, 132, 175],
    [189, 175, 131, 175],
  ];
  const covers = (found, wanted) => found.some(({ box }) => iou(box, wanted) > 0.8);
  const { candidates } = await resolver.resolve({ image, messages: messages.slice(0, 1) });
  expect([covers(candidates, red), covers(candidates, green)]).toEqual([true, true]);
  const { referents } = await resolver.resolve({ image, messages });
  expect([referents.length, covers(referents, green)]).toEqual([1, true]);
});

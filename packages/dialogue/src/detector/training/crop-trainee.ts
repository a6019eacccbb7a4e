import {
  type Corners,
  CropRCNN,
  fromCorners,
  type ModelConfig,
  preprocess,
  uploadPixels,
  type Weights,
} from '@deixis/models';
import {
  add,
  argmax,
  assign,
  cat,
  crossEntropy,
  type Runtime,
  readSafetensors,
  sigmoid,
  type Tensor,
} from '@deixis/runtime';
import { bestThreshold, type GroundingOutcome, groundingScores } from '../../greg/metrics.js';
import { epochBatches, fingerprint, slices } from '../../loop/order.js';
import type { Trainee } from '../../loop/train.js';
import { Random } from '../../random.js';
import { preprocessingForBoxes } from '../detector.js';
import { detectorWeights, saveDetector } from '../files.js';
import { splitLabel } from '../labels.js';
import type { LabelledPixels, PictureSet } from '../pictures.js';
import type { CropRecipe } from './recipes.js';
import { cornersIn, cut, drawScene, whole } from './scenes.js';
import type { DetectorValidation, Setting } from './train.js';

/** What the frozen backbone made of one view of a box. */
interface Measured {
  values: Float32Array;
  label: number;
}

/** What it made of a square of a scene. */
interface Window {
  values: Float32Array;
  shape: readonly number[];
  gold: Corners[];
}

interface Batch {
  crops: Measured[];
  windows: Window[];
  random: Random;
}

const CROPS_AT_ONCE = 64;
const WINDOWS_AT_ONCE = 4;
/** No later stage refines the proposals, so every anchor that may score well learns its box, as in RetinaNet. */
const ANCHORS = { samples: 512, rule: { high: 0.5, low: 0.4, keepBest: true } };
const CALIBRATION_VIEWS = 8192;

/** The label itself, its type, its colours together, its main colour and each colour. */
function traitsOf(label: string): string[] {
  const { colours, type } = splitLabel(label);
  const each = colours.map((colour) => `has ${colour}`);
  return [`label ${label}`, `type ${type}`, `colours ${colours}`, `mainly ${colours[0]}`, ...each];
}

function stacked(runtime: Runtime, rows: { values: Float32Array }[], shape: readonly number[]): Tensor {
  const all = new Float32Array(rows.length * rows[0].values.length);
  for (const [at, { values }] of rows.entries()) all.set(values, at * values.length);
  return runtime.tensor(all, [rows.length, ...shape]);
}

/** As when its neighbour on a rail hides the rest. */
function randomPart([x1, y1, x2, y2]: Corners, random: Random): Corners {
  const [width, height] = [(x2 - x1) * (1 - 0.65 * random.uniform()), (y2 - y1) * (1 - 0.3 * random.uniform())];
  const [x, y] = [random.chance(0.5) ? x1 : x2 - width, y1 + (y2 - y1 - height) * random.uniform()];
  return [x, y, x + width, y + height];
}

async function measureViews(
  { runtime, recipe, report }: Setting<CropRecipe>,
  model: CropRCNN,
  { pictures }: PictureSet,
  views: number,
): Promise<Measured[]> {
  const random = new Random(fingerprint(['views', recipe.seed]));
  const measured: Measured[] = [];
  const waiting: { crops: Tensor; labels: number[] }[] = [];
  const cutViews = (scene: LabelledPixels, numbers: number[]): Tensor =>
    runtime.scope(() => {
      const picture = uploadPixels(runtime, scene);
      const { pixelValues, size } = preprocess(picture, preprocessingForBoxes(model, picture));
      const boxes = numbers.flatMap((view) =>
        cornersIn(scene, size).map((box) => (view < 2 ? box : randomPart(box, random))),
      );
      return model.crops(pixelValues, runtime.tensor(boxes.flat(), [1, boxes.length, 4]));
    });
  const flush = async (): Promise<void> => {
    const parts = waiting.splice(0);
    const values = runtime.scope(() => model.measure(cat(parts.map(({ crops }) => crops))).read());
    for (const { crops } of parts) crops.dispose();
    const [all, size] = [(await values) as Float32Array, model.featureSize];
    for (const [at, label] of parts.flatMap(({ labels }) => labels).entries()) {
      measured.push({ values: all.subarray(at * size, (at + 1) * size), label });
    }
  };
  try {
    for (const [done, picture] of pictures.entries()) {
      report('Measuring boxes', done, pictures.length);
      const original = await picture.read();
      for (const mirror of [0, 1]) {
        const scene = whole(original, mirror === 1);
        const numbers = [...Array(views).keys()].filter((view) => view % 2 === mirror);
        const labels = numbers.flatMap(() => scene.objects.map(({ label }) => model.labels.indexOf(label)));
        if (labels.length > 0) waiting.push({ crops: cutViews(scene, numbers), labels });
        if (waiting.reduce((total, part) => total + part.labels.length, 0) >= CROPS_AT_ONCE) await flush();
      }
    }
    if (waiting.length > 0) await flush();
    return measured;
  } finally {
    for (const { crops } of waiting) crops.dispose();
  }
}

async function mapWindows(
  { runtime, recipe, report }: Setting<CropRecipe>,
  model: CropRCNN,
  set: PictureSet,
  count: number,
): Promise<Window[]> {
  const { side } = recipe.collage;
  const resize = { width: side, height: side };
  const drawWindow = async (index: number): Promise<LabelledPixels> => {
    const random = new Random(fingerprint(['window', recipe.seed, index]));
    const scene = await drawScene(set, recipe.collage, random);
    if (set.kind === 'crops') return scene;
    const length = Math.ceil(Math.min(scene.width, scene.height) * Math.min(1, side / model.proposalEdge));
    const [x, y] = [scene.width, scene.height].map((room) => random.integer(0, room - length));
    return cut(scene, [x, y, length, length], false);
  };
  const windows: Window[] = [];
  for (const indices of slices([...Array(count).keys()], WINDOWS_AT_ONCE)) {
    report('Preparing scenes', windows.length, count);
    const scenes = await Promise.all(indices.map(drawWindow));
    const { shape, values } = runtime.scope(() => {
      const settings = { ...model.preprocessing, resize, padTo: 1 };
      const maps = model.proposalMap(
        cat(scenes.map((scene) => preprocess(uploadPixels(runtime, scene), settings).pixelValues)),
      );
      return { shape: maps.shape.slice(1), values: maps.read() };
    });
    const all = (await values) as Float32Array;
    const size = all.length / scenes.length;
    for (const [at, scene] of scenes.entries()) {
      windows.push({ values: all.subarray(at * size, (at + 1) * size), shape, gold: cornersIn(scene, resize) });
    }
  }
  return windows;
}

/** So that the heads learn on the backbone that will be saved. */
async function roundBackbone(runtime: Runtime, model: CropRCNN): Promise<void> {
  const { tensors } = await readSafetensors(runtime, await detectorWeights(model));
  assign(model.parameters, tensors);
  for (const tensor of tensors.values()) tensor.dispose();
}

/** The average precision of the proposals, and the threshold at which their F1 is best. */
async function judgeProposals(
  { runtime, recipe: { collage } }: Setting<CropRecipe>,
  model: CropRCNN,
  windows: Window[],
): Promise<{ ap: number; threshold: number }> {
  const outcomes: GroundingOutcome[] = [];
  for (const window of windows) {
    const [boxes, scores, count] = await runtime.scope(() => {
      const proposals = model.propose(stacked(runtime, [window], window.shape), [collage.side, collage.side]);
      return Promise.all([proposals.boxes.read(), sigmoid(proposals.logits).read(), proposals.count.read()]);
    });
    const predicted = Array.from({ length: count[0] }, (_, at) => ({
      box: fromCorners(boxes.subarray(4 * at)),
      score: scores[at],
    }));
    outcomes.push({ gold: window.gold.map(fromCorners), predicted });
  }
  return { ap: groundingScores(outcomes).ap, threshold: bestThreshold(outcomes) };
}

export function buildCropRCNN(weights: Weights, config: ModelConfig): CropRCNN {
  const traits = new Set(Object.values(config.id2label ?? {}).flatMap(traitsOf));
  return new CropRCNN(weights, { ...config, version: 1, traits: traits.size });
}

/** Runs the frozen backbone once over every example. A step then costs only the two small heads. */
export async function cropTrainee(
  setting: Setting<CropRecipe>,
  model: CropRCNN,
): Promise<Trainee<Batch, DetectorValidation>> {
  const { runtime, recipe, training, validation } = setting;
  await roundBackbone(runtime, model);
  const crops = await measureViews(setting, model, training, recipe.views);
  const heldCrops = await measureViews(setting, model, validation, 1);
  if (crops.length === 0 || heldCrops.length === 0) throw new Error('The pictures have too few boxes with any area');
  const windows = await mapWindows(setting, model, training, recipe.windows);
  const heldWindows = await mapWindows(setting, model, validation, recipe.validationScenes);

  const measures = (rows: Measured[]): Tensor => stacked(runtime, rows, [model.featureSize]);
  const own = model.labels.map(traitsOf);
  const traits = [...new Set(own.flat())];
  const table = own.flatMap((row) => traits.map((trait) => Number(row.includes(trait))));
  const sample = new Random(recipe.seed).sample(crops, CALIBRATION_VIEWS);
  runtime.scope(() => model.classifier.calibrate(measures(sample), runtime.tensor(table, [own.length, traits.length])));

  const cropsAt = epochBatches(crops, { batchSize: recipe.cropBatchSize, seed: recipe.seed });
  const windowsAt = epochBatches(windows, { batchSize: recipe.batchSize, seed: recipe.seed });
  let threshold = model.threshold;
  return {
    parameters: new Map([...model.parameters].filter(([name]) => /^(classifier\.traits|proposer)\./.test(name))),
    batch: (index, random) => ({ crops: cropsAt(index), windows: windowsAt(index), random }),
    loss(batch) {
      const { logits } = model.classifier.forward(measures(batch.crops));
      const labels = runtime.tensor(Int32Array.from(batch.crops, ({ label }) => label));
      const { objectness, anchorDeltas } = model.proposer.losses(
        model.scoreAnchors(stacked(runtime, batch.windows, batch.windows[0].shape)),
        batch.windows.map(({ gold }) => gold),
        { ...ANCHORS, uniform: () => batch.random.uniform() },
      );
      return add(crossEntropy(logits, labels), add(objectness, anchorDeltas));
    },
    async validate() {
      const best = await runtime.scope(() => argmax(model.classifier.forward(measures(heldCrops)).logits).read());
      const judged = await judgeProposals(setting, model, heldWindows);
      threshold = judged.threshold;
      return {
        accuracy: heldCrops.filter(({ label }, at) => label === best[at]).length / heldCrops.length,
        ap: judged.ap,
      };
    },
    merit: ({ accuracy, ap }) => accuracy + ap,
    save: (out) => saveDetector(model, out, { score_threshold: threshold }),
    dispose: () => model.dispose(),
  };
}

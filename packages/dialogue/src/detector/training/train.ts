import { FasterRCNN, type ModelSource, type Weights } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import { type Folder, validate } from '../../folder.js';
import { fingerprint } from '../../loop/order.js';
import { type RunOptions, type Trainee, type TrainingResult, train } from '../../loop/train.js';
import { Random } from '../../random.js';
import { openSource } from '../../resolver/files.js';
import type { PictureSet } from '../pictures.js';
import { buildCropRCNN, cropTrainee } from './crop-trainee.js';
import { fasterTrainee } from './faster-trainee.js';
import { type DetectorRecipe, detectorRecipeSchema } from './recipes.js';
import { startDetector } from './start.js';

export interface DetectorValidation {
  /** Of the labels of given boxes. */
  accuracy: number;
  /** Of the boxes that it finds, whatever their labels. */
  ap: number;
}

export interface DetectorTraining extends RunOptions<DetectorValidation> {
  pictures: PictureSet;
  recipe: DetectorRecipe;
  /** Where to find the recipe's `start`, if elsewhere. */
  start?: ModelSource | Folder;
  /** The work before the first step. */
  progress?: (progress: { label: string; done: number; total: number }) => void;
  note?: (message: string) => void;
}

export interface Setting<Recipe> {
  runtime: Runtime;
  recipe: Recipe;
  training: PictureSet;
  validation: PictureSet;
  /** Throws once the run is cancelled. */
  report(label: string, done: number, total: number): void;
}

function holdOut(
  { kind, pictures }: PictureSet,
  { heldOut, seed }: DetectorRecipe,
): Record<'training' | 'validation', PictureSet> {
  const sources = [...new Set(pictures.map(({ source }) => source))];
  if (sources.length < 2) throw new Error('Training needs pictures of at least two source images, as one is held out');
  const count = Math.min(sources.length - 1, Math.max(1, Math.round(heldOut * sources.length)));
  const held = new Set(new Random(seed).sample(sources, count));
  return {
    training: { kind, pictures: pictures.filter(({ source }) => !held.has(source)) },
    validation: { kind, pictures: pictures.filter(({ source }) => held.has(source)) },
  };
}

/** Trains a detector into `out`, or resumes from it. */
export async function trainDetector(options: DetectorTraining): Promise<TrainingResult<DetectorValidation>> {
  const { runtime, out, pictures, signal, onProgress, note } = options;
  const recipe = validate(detectorRecipeSchema, options.recipe, 'recipe');
  const report = (label: string, done: number, total: number): void => {
    signal?.throwIfAborted();
    options.progress?.({ label, done, total });
  };
  const setting = { runtime, report, ...holdOut(pictures, recipe) };
  const labels = [...new Set(pictures.pictures.flatMap((picture) => picture.labels))].sort();
  const config = { ...recipe.model, model_type: recipe.architecture, id2label: Object.fromEntries(labels.entries()) };

  async function start(): Promise<Trainee<unknown, DetectorValidation>> {
    const source = options.start ?? recipe.start;
    const from = { files: source === null ? undefined : await openSource(source), seed: recipe.seed, note };
    if (recipe.architecture === 'faster-rcnn') {
      const model = await startDetector(runtime, (weights: Weights) => new FasterRCNN(weights, config), from);
      return fasterTrainee({ ...setting, recipe }, model);
    }
    const model = await startDetector(runtime, (weights) => buildCropRCNN(weights, config), from);
    return cropTrainee({ ...setting, recipe }, model).catch((error) => {
      model.dispose();
      throw error;
    });
  }

  const data = fingerprint(pictures.pictures.map(({ source, labels }) => [source, labels]));
  return train({ runtime, out, recipe, data, start, signal, onProgress });
}

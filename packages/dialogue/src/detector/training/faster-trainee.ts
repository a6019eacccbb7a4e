import { type EdgeResize, type FasterRCNN, preprocess, resizedSize, uploadPixels } from '@deixis/models';
import { add, cat } from '@deixis/runtime';
import { epochBatches, fingerprint } from '../../loop/order.js';
import type { Trainee } from '../../loop/train.js';
import { Random } from '../../random.js';
import { Detector } from '../detector.js';
import { evaluateDetector } from '../evaluate.js';
import { saveDetector } from '../files.js';
import type { LabelledPicture, LabelledPixels } from '../pictures.js';
import type { FasterRecipe } from './recipes.js';
import { cornersIn, drawScene } from './scenes.js';
import type { DetectorValidation, Setting } from './train.js';

interface Batch {
  scenes: LabelledPixels[];
  random: Random;
}

function validationScenes({ recipe, validation }: Setting<FasterRecipe>): LabelledPicture[] {
  if (validation.kind === 'scenes') return validation.pictures.slice(0, recipe.validationScenes);
  return Array.from({ length: recipe.validationScenes }, (_, index) => ({
    source: `collage ${index}`,
    labels: [],
    read: () => drawScene(validation, recipe.collage, new Random(fingerprint(['validation', recipe.seed, index]))),
  }));
}

/** Trains every part at once, on whole scenes. */
export function fasterTrainee(setting: Setting<FasterRecipe>, model: FasterRCNN): Trainee<Batch, DetectorValidation> {
  const { runtime, recipe, training } = setting;
  const { preprocessing } = model;
  const picturesAt = epochBatches(training.pictures, { batchSize: recipe.batchSize, seed: recipe.seed });
  return {
    parameters: model.parameters,
    async batch(index, random) {
      const scenes: LabelledPixels[] = [];
      for (const picture of picturesAt(index)) {
        const from = training.kind === 'crops' ? training : { ...training, pictures: [picture] };
        scenes.push(await drawScene(from, recipe.collage, random));
      }
      return { scenes, random };
    },
    *loss({ scenes, random }) {
      const resize = { ...(preprocessing.resize as EdgeResize), shortestEdge: random.pick(recipe.shortestEdges) };
      const images = scenes.map((scene) => {
        const size = resizedSize(scene, resize);
        const labels = scene.objects.map(({ label }) => model.labels.indexOf(label));
        return { ...size, objects: cornersIn(scene, size).map((box, at) => ({ box, label: labels[at] })) };
      });
      const multiple = preprocessing.padTo as number;
      const [width, height] = (['width', 'height'] as const).map(
        (side) => Math.ceil(Math.max(...images.map((image) => image[side])) / multiple) * multiple,
      );
      const settings = { ...preprocessing, resize, padTo: { width, height } };
      const pixelValues = runtime.scope(() =>
        cat(scenes.map((scene) => preprocess(uploadPixels(runtime, scene), settings).pixelValues)),
      );
      const losses = yield* model.losses({ pixelValues, images }, () => random.uniform());
      return Object.values(losses).reduce((total, loss) => add(total, loss));
    },
    async validate() {
      const scenes = { kind: 'scenes', pictures: validationScenes(setting) } as const;
      const { accuracy, finding } = await evaluateDetector(new Detector(runtime, model), scenes);
      return { accuracy, ap: finding?.ap ?? 0 };
    },
    merit: ({ accuracy, ap }) => accuracy + ap,
    save: (out) => saveDetector(model, out),
    dispose: () => model.dispose(),
  };
}

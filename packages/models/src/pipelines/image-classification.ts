import type { Tensor } from '@deixis/runtime';
import type { ResNetForImageClassification } from '../architectures/resnet.js';
import type { ImageInput } from '../images/image.js';
import { checkTopK, type ImageCallOptions, type ImageContext, ImageRunner } from './image-runner.js';
import { type LabelScore, rankLabels } from './label-scores.js';
import type { Task } from './runner.js';

export interface ImageClassificationOptions extends ImageCallOptions {
  /** How many of the best labels to return; by default 5. */
  topK?: number;
}

export async function imageClassification(
  context: ImageContext,
): Promise<Task<ImageInput, LabelScore[], ImageClassificationOptions>> {
  const runner = await ImageRunner.load<ResNetForImageClassification>(context, 'image-classification');
  const { model } = runner;
  const classify = runner.replayed((pixelValues: Tensor) => model.forward({ pixelValues }).logits);
  return {
    model,
    async run(images, options) {
      checkTopK(options.topK);
      const rows = await runner.run(images, options, ({ pixelValues }) => classify(pixelValues).read());
      return rows.map((logits) => rankLabels(logits, model.labels, context.config).slice(0, options.topK ?? 5));
    },
  };
}

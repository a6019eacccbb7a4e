import type { ImageInput } from '../images/image.js';
import type { PreparedImage } from '../images/preprocess.js';
import type { Detection, ObjectDetector } from './detectors.js';
import { checkShare, checkTopK, type ImageCallOptions, type ImageContext, ImageRunner } from './image-runner.js';
import { readDetections } from './read-detections.js';
import type { Task } from './runner.js';

export interface DetectionOptions extends ImageCallOptions {
  /** Boxes must score above it; by default the model's own. */
  threshold?: number;
  /** The most boxes to return. */
  topK?: number;
}

export async function objectDetection(context: ImageContext): Promise<Task<ImageInput, Detection[], DetectionOptions>> {
  const runner = await ImageRunner.load<ObjectDetector>(context, 'object-detection');
  const { model } = runner;
  const detect = runner.replayed((image: PreparedImage) => model.detect(image));
  return {
    model,
    async run(images, options) {
      const { threshold = model.threshold, topK } = options;
      checkShare('threshold', threshold);
      checkTopK(topK);
      const all = await runner.run(images, options, (image) =>
        readDetections(detect(image), image, model.labels, threshold),
      );
      return all.map((found) => found.slice(0, topK));
    },
  };
}

import { clipBox, fromCorners, scaleBox } from '../images/geometry.js';
import type { ImageInput } from '../images/image.js';
import type { PreparedImage } from '../images/preprocess.js';
import type { Detection, ObjectDetector } from './detectors.js';
import {
  checkShare,
  checkTopK,
  type ImageCallOptions,
  type ImageContext,
  ImageRunner,
  joined,
} from './image-runner.js';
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
  const detect = runner.replayed((image: PreparedImage) => {
    const { boxes, scores, classes, count } = model.detect(image);
    return { rows: scores.size, values: joined([boxes, scores, classes, ...(count ? [count] : [])]) };
  });

  async function detectAll(image: PreparedImage): Promise<Detection[]> {
    const { size, original } = image;
    const { rows, values } = detect(image);
    const read = await values.read();
    return Array.from({ length: read[6 * rows] ?? rows }, (_, row) => {
      const box = fromCorners(read.subarray(4 * row, 4 * row + 4));
      return {
        label: model.labels[read[5 * rows + row]],
        score: read[4 * rows + row],
        box: clipBox(scaleBox(box, original.width / size.width, original.height / size.height), original),
      };
    });
  }

  return {
    model,
    async run(images, options) {
      const { threshold = model.threshold, topK } = options;
      checkShare('threshold', threshold);
      checkTopK(topK);
      const best = (all: Detection[]): Detection[] =>
        all
          .filter(({ score }) => score > threshold)
          .sort((a, b) => b.score - a.score)
          .slice(0, topK);
      return runner.run(images, options, (image) => detectAll(image).then(best));
    },
  };
}

import {
  area,
  CropRCNN,
  clipBox,
  type ImageInput,
  loadImage,
  type Picture,
  type Preprocessing,
  preprocess,
  type RegionDetector,
  readDetections,
  scaleBox,
  toCorners,
} from '@deixis/models';
import { amax, argmax, cast, cat, type Runtime, reshape } from '@deixis/runtime';
import { type Box, limits } from '../conversation.js';
import { describeLabel } from './labels.js';

export interface Described {
  /** Such as `red_white_jacket_hanging`. */
  label: string;
  /** Such as "red and white jacket". */
  description: string;
  /** The label's probability, or 0 for a box that covers none of the picture. */
  score: number;
  /** The box's RoI features, if they were asked for. */
  features?: Float32Array;
}

export interface Found extends Omit<Described, 'features'> {
  box: Box;
}

/** As three floats a pixel, this many fit in one binding of a device with default limits. */
const MOST_PIXELS = 8e6;

function checkBoxes(boxes: readonly Box[]): void {
  if (boxes.length > limits.objects) throw new Error(`${boxes.length} boxes pass the limit of ${limits.objects}.`);
  const at = boxes.findIndex((box) => box?.length !== 4 || !box.every(Number.isFinite) || box[2] < 0 || box[3] < 0);
  if (at >= 0) throw new Error(`boxes[${at}] must be [x, y, width, height], with no negative side.`);
}

/** A model that cuts its crops from the picture does best on the picture as it is. */
export function preprocessingForBoxes(model: RegionDetector, { shape: [height, width] }: Picture): Preprocessing {
  if (!(model instanceof CropRCNN)) return model.preprocessing;
  const shrink = Math.min(1, Math.sqrt(MOST_PIXELS / (width * height)));
  const resize = { width: Math.ceil(width * shrink), height: Math.ceil(height * shrink) };
  return { ...model.preprocessing, resize, padTo: 1 };
}

/** Tells the colours and type of the things in a picture. Make one with `loadDetector`. */
export class Detector {
  #disposed = false;

  constructor(
    readonly runtime: Runtime,
    readonly model: RegionDetector,
    private readonly onDispose?: () => void,
  ) {}

  get labels(): readonly string[] {
    return this.model.labels;
  }

  get featureSize(): number {
    return this.model.featureSize;
  }

  /** One result for each box, in order. Only the part of a box that lies in the picture counts. */
  async describe(image: ImageInput, boxes: readonly Box[], { features = false } = {}): Promise<Described[]> {
    checkBoxes(boxes);
    const { runtime, model, featureSize } = this;
    return this.#withPicture(image, async (picture) => {
      if (boxes.length === 0) return [];
      const seen = boxes.map((box) => clipBox(box, { height: picture.shape[0], width: picture.shape[1] }));
      const values = (await runtime.scope(() => {
        const { pixelValues, size, original } = preprocess(picture, preprocessingForBoxes(model, picture));
        const scaled = seen.map((box) => scaleBox(box, size.width / original.width, size.height / original.height));
        const corners = runtime.tensor(scaled.flatMap(toCorners), [1, boxes.length, 4]);
        const { probabilities, roiFeatures } = model.forward({ pixelValues, boxes: corners });
        const best = [cast(argmax(probabilities), 'f32'), amax(probabilities, { dim: 1 })];
        return cat(features ? [...best, reshape(roiFeatures, [-1])] : best).read();
      })) as Float32Array;
      return seen.map((box, at) => {
        const label = model.labels[values[at]];
        const start = 2 * boxes.length + at * featureSize;
        return {
          label,
          description: describeLabel(label),
          score: area(box) > 0 ? values[boxes.length + at] : 0,
          ...(features && { features: values.subarray(start, start + featureSize) }),
        };
      });
    });
  }

  /** The objects whose score passes `threshold`, best first. */
  async find(image: ImageInput, { threshold = this.model.threshold } = {}): Promise<Found[]> {
    const { runtime, model } = this;
    const detections = await this.#withPicture(image, (picture) =>
      runtime.scope(() => {
        const prepared = preprocess(picture, model.preprocessing);
        return readDetections(model.detect(prepared), prepared, model.labels, threshold);
      }),
    );
    return detections.map((detection) => ({ ...detection, description: describeLabel(detection.label) }));
  }

  /** Frees the weights, and the runtime if the detector made it. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.model.dispose();
    this.onDispose?.();
  }

  async #withPicture<Result>(image: ImageInput, use: (picture: Picture) => Promise<Result>): Promise<Result> {
    const checkAlive = (): void => {
      if (this.#disposed) throw new Error('The detector has been disposed.');
    };
    checkAlive();
    const picture = await loadImage(this.runtime, image);
    try {
      checkAlive();
      return await use(picture);
    } finally {
      picture.dispose();
    }
  }
}

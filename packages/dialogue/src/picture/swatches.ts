import { type Box, clipBox, type Picture, type PreparedImage, preprocess, scaleBox, toCorners } from '@deixis/models';
import { roiAlign } from '@deixis/runtime';
import { GRID, nameColours, withRim } from './colours.js';

const LONGEST_SIDE = 1024;

/** A small copy of a picture, from which the colours in a box are read. */
export class Swatches {
  readonly #copy: PreparedImage;

  constructor(picture: Picture) {
    const resize = { shortestEdge: Math.min(...picture.shape), longestEdge: LONGEST_SIDE };
    this.#copy = preprocess(picture, { resize, mean: [0, 0, 0], std: [1, 1, 1] });
    this.#copy.pixelValues.keep();
  }

  async colours(boxes: Box[]): Promise<string[]> {
    const { pixelValues, size, original } = this.#copy;
    const { runtime } = pixelValues;
    const scaled = boxes.map((box) =>
      scaleBox(withRim(clipBox(box, original)), size.width / original.width, size.height / original.height),
    );
    const samples = await runtime.scope(() => {
      const corners = runtime.tensor(scaled.flatMap(toCorners), [1, boxes.length, 4]);
      // One sample a cell, since averaging would turn black and white stripes grey.
      return roiAlign(pixelValues, corners, { outputSize: GRID, samplingRatio: 1, aligned: true }).read();
    });
    return boxes.map((_, at) => nameColours(samples.subarray(3 * GRID ** 2 * at)));
  }

  dispose(): void {
    this.#copy.pixelValues.dispose();
  }
}

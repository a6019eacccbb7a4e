import {
  type Box,
  type EncodedImage,
  type ImageInput,
  loadImage,
  type Picture,
  type Pipelines,
  type PreparedImage,
  preprocess,
  scaleBox,
  toCorners,
} from '@deixis/models';
import { narrow, roiAlign } from '@deixis/runtime';
import { GRID, nameColours, withRim } from './colours.js';
import { joinWindows, type Scored, windowsOf } from './windows.js';

export type Grounding = Pipelines['zero-shot-object-detection'];

const REMEMBERED_QUERIES = 200;
/** Of the copy that colours are read from. */
const LONGEST_SIDE = 1024;

function cut(picture: Picture, [x, y, width, height]: Box): Picture {
  return picture.runtime.scope(() => narrow(narrow(picture, 0, y, height), 1, x, width)).keep();
}

function smallCopy(picture: Picture): PreparedImage {
  const resize = { shortestEdge: Math.min(...picture.shape), longestEdge: LONGEST_SIDE };
  const copy = preprocess(picture, { resize, mean: [0, 0, 0], std: [1, 1, 1] });
  copy.pixelValues.keep();
  return copy;
}

/** A picture that a grounder has encoded, and what it has said of it. */
export class View {
  readonly #answers = new Map<string, Scored>();

  private constructor(
    private readonly find: Grounding,
    private readonly windows: Box[],
    private readonly encoded: EncodedImage[],
    private readonly copy: PreparedImage,
  ) {}

  static async of(find: Grounding, image: ImageInput, signal?: AbortSignal): Promise<View> {
    const picture = await loadImage(find.runtime, image);
    const windows = windowsOf({ height: picture.shape[0], width: picture.shape[1] });
    const encoded: EncodedImage[] = [];
    try {
      encoded.push(await find.encode(picture, { signal }));
      for (const window of windows.slice(1)) {
        const part = cut(picture, window);
        encoded.push(await find.encode(part, { signal }).finally(() => part.dispose()));
      }
      return new View(find, windows, encoded, smallCopy(picture));
    } catch (error) {
      for (const each of encoded) each.dispose();
      throw error;
    } finally {
      picture.dispose();
    }
  }

  async ask(queries: string[], signal?: AbortSignal): Promise<Scored[]> {
    if (this.#answers.size > REMEMBERED_QUERIES) this.#answers.clear();
    const fresh = queries.filter((query) => !this.#answers.has(query));
    const results = await Promise.all(
      this.encoded.map((window) => this.find.scores(window, fresh, { signal, truncation: true })),
    );
    for (const [at, query] of fresh.entries()) {
      const seen = results.map(({ boxes, scores }) => ({ boxes: boxes[at], scores: scores[at] }));
      this.#answers.set(query, joinWindows(this.windows, seen));
    }
    return queries.map((query) => this.#answers.get(query) as Scored);
  }

  async colours(boxes: Box[]): Promise<string[]> {
    const { pixelValues, size, original } = this.copy;
    const { runtime } = pixelValues;
    const scaled = boxes.map((box) =>
      scaleBox(withRim(box), size.width / original.width, size.height / original.height),
    );
    const samples = await runtime.scope(() => {
      const corners = runtime.tensor(scaled.flatMap(toCorners), [1, boxes.length, 4]);
      // One sample a cell, since averaging would turn black and white stripes grey.
      return roiAlign(pixelValues, corners, { outputSize: GRID, samplingRatio: 1, aligned: true }).read();
    });
    return boxes.map((_, at) => nameColours(samples.subarray(3 * GRID ** 2 * at)));
  }

  dispose(): void {
    for (const each of [...this.encoded, this.copy.pixelValues]) each.dispose();
  }
}

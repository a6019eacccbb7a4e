import { type Box, type EncodedImage, type ImageInput, loadImage, type Picture, type Pipelines } from '@deixis/models';
import { narrow } from '@deixis/runtime';
import { Swatches } from './swatches.js';
import { joinWindows, type Scored, windowsOf } from './windows.js';

export type Grounding = Pipelines['zero-shot-object-detection'];

const REMEMBERED_QUERIES = 200;

function cut(picture: Picture, [x, y, width, height]: Box): Picture {
  return picture.runtime.scope(() => narrow(narrow(picture, 0, y, height), 1, x, width)).keep();
}

/** A picture that a grounder has encoded, and what it has said of it. */
export class View {
  readonly #answers = new Map<string, Scored>();

  private constructor(
    private readonly find: Grounding,
    private readonly windows: Box[],
    private readonly encoded: EncodedImage[],
    private readonly swatches: Swatches,
  ) {}

  static async of(find: Grounding, image: ImageInput, signal?: AbortSignal): Promise<View> {
    const picture = await loadImage(find.runtime, image, { signal });
    const windows = windowsOf({ height: picture.shape[0], width: picture.shape[1] });
    const encoded: EncodedImage[] = [];
    try {
      encoded.push(await find.encode(picture, { signal }));
      for (const window of windows.slice(1)) {
        const part = cut(picture, window);
        encoded.push(await find.encode(part, { signal }).finally(() => part.dispose()));
      }
      return new View(find, windows, encoded, new Swatches(picture));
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

  colours(boxes: Box[]): Promise<string[]> {
    return this.swatches.colours(boxes);
  }

  dispose(): void {
    for (const each of [...this.encoded, this.swatches]) each.dispose();
  }
}

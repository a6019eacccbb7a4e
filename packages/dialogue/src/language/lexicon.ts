import type { Word } from './words.js';

const CACHED_WORDS = 50_000;

interface Entry {
  pieces: number[];
  vector: Float32Array;
}

/** Word pieces and context-free word vectors, from the encoder's tokenizer and embedding table. */
export class Lexicon {
  readonly #entries = new Map<string, Entry>();
  readonly #mean: Float32Array;

  constructor(
    private readonly split: (text: string) => number[],
    /** The ids that open and close a message. */
    readonly frame: readonly [number, number],
    private readonly table: Float32Array,
    readonly width: number,
  ) {
    this.#mean = new Float32Array(width);
    const rows = table.length / width;
    for (let row = 0; row < rows; row++) {
      for (let i = 0; i < width; i++) this.#mean[i] += table[row * width + i] / rows;
    }
  }

  pieces(word: Word): number[] {
    return this.#entry(word.surface).pieces;
  }

  /** Of unit length. */
  vector(word: Word): Float32Array {
    return this.#entry(word.surface).vector;
  }

  similarity(a: Word, b: Word): number {
    const [x, y] = [this.vector(a), this.vector(b)];
    let dot = 0;
    for (let i = 0; i < x.length; i++) dot += x[i] * y[i];
    return dot;
  }

  #entry(text: string): Entry {
    const known = this.#entries.get(text);
    if (known) return known;
    const pieces = this.split(text);
    const sum = new Float32Array(this.width);
    for (const piece of pieces) {
      for (let i = 0; i < this.width; i++) sum[i] += this.table[piece * this.width + i] - this.#mean[i];
    }
    const length = Math.hypot(...sum) || 1;
    const entry = { pieces, vector: sum.map((value) => value / length) };
    if (this.#entries.size >= CACHED_WORDS) this.#entries.clear();
    this.#entries.set(text, entry);
    return entry;
  }
}

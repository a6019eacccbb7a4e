import { Categories } from './categories.js';
import type { Word } from './words.js';

const CACHED_WORDS = 50_000;

interface Entry {
  pieces: number[];
  vector: Float32Array;
}

function dot(x: Float32Array, y: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < x.length; i++) sum += x[i] * y[i];
  return sum;
}

/** In place. */
function normalised(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let i = 0; i < vector.length; i++) vector[i] /= length;
  return vector;
}

/** Word pieces and context-free word vectors, from the encoder's tokenizer and embedding table. */
export class Lexicon {
  readonly #entries = new Map<string, Entry>();
  readonly #mean: Float32Array;
  readonly categories: Categories;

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
    this.categories = new Categories(this);
  }

  pieces(word: Word): number[] {
    return this.#entry(word.surface).pieces;
  }

  /** Of unit length. */
  vector(word: Word): Float32Array {
    return this.#entry(word.surface).vector;
  }

  /** Only such a word's vector can be trusted: one in several pieces is like any that shares one, as "hi" and "hinge". */
  isWhole(word: Word): boolean {
    return this.pieces(word).length === 1;
  }

  /** The mean direction of `words`, of unit length. */
  centre(words: Word[]): Float32Array {
    const sum = new Float32Array(this.width);
    for (const vector of words.map((word) => this.vector(word))) {
      for (let i = 0; i < sum.length; i++) sum[i] += vector[i];
    }
    return normalised(sum);
  }

  closeness(word: Word, direction: Float32Array): number {
    return dot(this.vector(word), direction);
  }

  similarity(a: Word, b: Word): number {
    return this.closeness(a, this.vector(b));
  }

  #entry(text: string): Entry {
    const known = this.#entries.get(text);
    if (known) return known;
    const pieces = this.split(text);
    const sum = new Float32Array(this.width);
    for (const piece of pieces) {
      for (let i = 0; i < this.width; i++) sum[i] += this.table[piece * this.width + i] - this.#mean[i];
    }
    const entry = { pieces, vector: normalised(sum) };
    if (this.#entries.size >= CACHED_WORDS) this.#entries.clear();
    this.#entries.set(text, entry);
    return entry;
  }
}

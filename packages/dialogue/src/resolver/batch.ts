import type { Runtime, Tensor } from '@deixis/runtime';
import type { Lexicon } from '../language/lexicon.js';
import type { Word } from '../language/words.js';
import { type EncodedTurn, OBJECT_FEATURES } from './encode.js';

/** B turns, padded to T tokens and N objects. */
export interface Batch {
  /** [B, T] */
  tokens: Tensor;
  tokenMask: Tensor;
  /** [B, 1, T]: averages a message's tokens. */
  messagePool: Tensor;
  /** [B, N, object features] */
  features: Tensor;
  /** [B, N, encoder width]: the mean word vector of each description. */
  descriptions: Tensor;
  /** [B, N, T]: averages the tokens of each object's phrase. */
  phrasePool: Tensor;
  /** [B, N] */
  objectMask: Tensor;
  /** [B, 1, N]: averages a scene's objects. */
  scenePool: Tensor;
}

/** Lays `rows` out as [rows, length], filling up with zeros. */
export function padded(rows: ArrayLike<number>[], length: number): Float32Array {
  const values = new Float32Array(rows.length * length);
  for (const [at, row] of rows.entries()) values.set(row, at * length);
  return values;
}

export const longest = (rows: ArrayLike<unknown>[]): number => Math.max(1, ...rows.map(({ length }) => length));

export function toBatch(rt: Runtime, turns: EncodedTurn[], lexicon: Lexicon): Batch {
  const tokens = turns.map((turn) => turn.tokens);
  const scenes = turns.map((turn) => turn.objects);
  const [B, T, N] = [turns.length, longest(tokens), longest(scenes)];

  const features = new Float32Array(B * N * OBJECT_FEATURES);
  const descriptions = new Float32Array(B * N * lexicon.width);
  const phrasePool = new Float32Array(B * N * T);
  const vectors = new Map<Word[], Float32Array>();
  for (const [turn, objects] of scenes.entries()) {
    for (const [at, { features: values, words, span }] of objects.entries()) {
      const row = turn * N + at;
      const vector = vectors.get(words) ?? lexicon.centre(words);
      vectors.set(words, vector);
      features.set(values, row * OBJECT_FEATURES);
      descriptions.set(vector, row * lexicon.width);
      phrasePool.fill(1 / (span[1] - span[0]), row * T + span[0], row * T + span[1]);
    }
  }

  const mask = (rows: unknown[][], length: number): Tensor =>
    rt.tensor(
      padded(
        rows.map((row) => row.map(() => 1)),
        length,
      ),
      [B, length],
    );
  const pool = (rows: unknown[][], length: number): Tensor =>
    rt.tensor(
      padded(
        rows.map((row) => row.map(() => 1 / row.length)),
        length,
      ),
      [B, 1, length],
    );
  return {
    tokens: rt.tensor(new Int32Array(padded(tokens, T)), [B, T]),
    tokenMask: mask(tokens, T),
    messagePool: pool(tokens, T),
    features: rt.tensor(features, [B, N, OBJECT_FEATURES]),
    descriptions: rt.tensor(descriptions, [B, N, lexicon.width]),
    phrasePool: rt.tensor(phrasePool, [B, N, T]),
    objectMask: mask(scenes, N),
    scenePool: pool(scenes, N),
  };
}

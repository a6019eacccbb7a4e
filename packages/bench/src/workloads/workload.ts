import type { Runtime } from '@deixis/runtime';

export interface Values {
  shape: readonly number[];
  data: Float32Array | Int32Array;
}

export interface NormOptions<T> {
  weight: T;
  bias: T;
  eps: number;
  residual?: T;
}

export interface AttentionOptions<T> {
  heads: number;
  causal?: boolean;
  /** The keys and values of earlier tokens, which go before the new ones. */
  past?: [T, T];
}

/** The operations that workloads are written in. Activations are [batch, length, features]. */
export interface Ops<T> {
  /** `weight` is [in, out]. */
  dense(x: T, weight: T, bias?: T): T;
  gelu(x: T, approximate: 'none' | 'tanh'): T;
  /** Normalises `x + residual`. */
  layerNorm(x: T, options: NormOptions<T>): T;
  attention(q: T, k: T, v: T, options: AttentionOptions<T>): T;
  embedding(ids: T, table: T): T;
  add(a: T, b: T): T;
  scale(x: T, factor: number): T;
  narrow(x: T, axis: number, start: number, length: number): T;
  /** Equal parts of the last axis. */
  split(x: T, parts: number): T[];
  concat(parts: T[], axis: number): T;
}

export interface AdamWSettings {
  lr: number;
  betas: [number, number];
  eps: number;
  weightDecay: number;
}

/** A workload as the peers get it: written once, for each to run in its own operators. */
export interface Program {
  weights: Record<string, Values>;
  /** Unlike weights, a peer may not treat these as constants. */
  inputs: Record<string, Values>;
  /** `tensors` has the weights and the inputs. */
  forward<T>(ops: Ops<T>, tensors: Record<string, T>): T;
  /** Makes a run one AdamW step on the mean cross-entropy of `forward`'s logits and the input `labels`. Its result is the loss. */
  training?: AdamWSettings;
}

/** A workload with its weights and inputs already on the GPU. */
export interface Prepared {
  /** One call, up to its result on the CPU. */
  run(): Promise<Float32Array>;
  dispose(): unknown;
}

/** Arrays are made on demand, as a model's take up to a gigabyte. */
export interface Workload {
  flops?: number;
  bytes?: number;
  training?: boolean;
  /** In float64. A model has none. */
  reference?(): ArrayLike<number>;
  deixis(rt: Runtime): Prepared;
  program(): Program;
}

/** A rival library. */
export interface Peer {
  name: string;
  /** Whether it has gradients. */
  trains?: boolean;
  /** `once` says that a single run may be all, so that recording it for replay would be wasted. */
  prepare(program: Program, options: { once: boolean }): Promise<Prepared>;
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

/** To add to the scores of attention, for a peer that has no causal option. */
export function causalMask(length: number): Values {
  const penalty = (_: unknown, i: number): number => (i % length > Math.floor(i / length) ? -1e9 : 0);
  return { shape: [length, length], data: Float32Array.from({ length: length ** 2 }, penalty) };
}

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

export interface ConvOptions<T> {
  bias?: T;
  stride: number;
  padding: number;
  activation?: 'relu';
}

/** Aligned, on one image. The boxes lie within the map. */
export interface RoiOptions {
  outputSize: number;
  spatialScale: number;
  samplingRatio: number;
}

/** The operations that not every peer has. */
export interface DetectionOps<T> {
  /** A map for each of `boxes` [boxes, 4]. */
  roiAlign(map: T, boxes: T, options: RoiOptions): T;
  /** The kept indices, as floats. At least `maxOutputs` boxes survive. */
  nms(boxes: T, scores: T, options: { iouThreshold: number; maxOutputs: number }): T;
}

/**
 * The operations that workloads are written in. Activations are [batch, length, features]. Maps and filters, which alone
 * have four dimensions, come as NHWC inputs and PyTorch's weights; a peer keeps them in whatever layout it likes.
 */
export interface Ops<T> extends Partial<DetectionOps<T>> {
  /** `weight` is [in, out]. */
  dense(x: T, weight: T, bias?: T, activation?: 'relu'): T;
  activate(x: T, activation: 'relu' | 'sigmoid' | 'elu' | 'quick-gelu'): T;
  gelu(x: T, approximate: 'none' | 'tanh'): T;
  /** Normalises `x + residual`. */
  layerNorm(x: T, options: NormOptions<T>): T;
  attention(q: T, k: T, v: T, options: AttentionOptions<T>): T;
  embedding(ids: T, table: T): T;
  /** `b` broadcasts to the shape of `a`. */
  add(a: T, b: T): T;
  mul(a: T, b: T): T;
  /** Keeps the axis. */
  mean(x: T, axis: number): T;
  /** To unit length, along the last axis. */
  normalize(x: T): T;
  scale(x: T, factor: number): T;
  narrow(x: T, axis: number, start: number, length: number): T;
  /** Equal parts of the last axis. */
  split(x: T, parts: number): T[];
  concat(parts: T[], axis: number): T;
  conv2d(map: T, filter: T, options: ConvOptions<T>): T;
  /** ResNet's: 3×3, with stride 2 and padding 1, of a map that has no negative value. */
  maxPool(map: T): T;
  /** [batch, pixels, channels] */
  tokens(map: T): T;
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
  needs?: keyof DetectionOps<unknown>;
  /** In float64. A model has none. */
  reference?(): ArrayLike<number>;
  deixis(rt: Runtime): Prepared;
  /** Other ways to do the same in Deixis, by name. */
  alternatives?: Record<string, (rt: Runtime) => Prepared>;
  /** Left out if the peers take no part. */
  program?(): Program;
}

/** A rival library. */
export interface Peer {
  name: string;
  /** Whether it has gradients. */
  trains?: boolean;
  /** Each operation that it does not have, with what it does in its place. */
  lacks?: Partial<Record<keyof DetectionOps<unknown>, string>>;
  /** `once` says that a single run may be all, so that recording it for replay would be wasted. */
  prepare(program: Program, options: { once: boolean }): Promise<Prepared>;
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

/** A map or a filter, with its four axes in another order. */
export function permuted({ shape, data }: Values, order: number[]): Values {
  const strides = [shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1];
  const [sizes, steps] = [shape, strides].map((values) => order.map((axis) => values[axis]));
  const result = new Float32Array(data.length);
  for (let line = 0; line * sizes[3] < data.length; line++) {
    const [plane, row] = [Math.floor(line / sizes[2]), line % sizes[2]];
    const start = Math.floor(plane / sizes[1]) * steps[0] + (plane % sizes[1]) * steps[1] + row * steps[2];
    for (let i = 0; i < sizes[3]; i++) result[line * sizes[3] + i] = data[start + i * steps[3]];
  }
  return { shape: sizes, data: result };
}

/** To add to the scores of attention, for a peer that has no causal option. */
export function causalMask(length: number): Values {
  const penalty = (_: unknown, i: number): number => (i % length > Math.floor(i / length) ? -1e9 : 0);
  return { shape: [length, length], data: Float32Array.from({ length: length ** 2 }, penalty) };
}

import { Random } from '@deixis/kernels/testing';
import { randomArrays, Weights } from '@deixis/models';
import type { Runtime, Tensor } from '@deixis/runtime';
import { mapValues, type Prepared, type Values } from './workload.js';

const sizeOf = (shape: number[]): number => shape.reduce((size, length) => size * length, 1);

export function floats(seed: number, shape: number[]): Values {
  return { shape, data: new Random(seed).floats(sizeOf(shape)) };
}

export function integers(seed: number, shape: number[], count: number): Values {
  return { shape, data: new Random(seed).integers(sizeOf(shape), count) };
}

/** A model's starting weights, with biases and norms moved off 0 and 1, so that leaving one out shows. */
export function randomWeights(build: (weights: Weights) => unknown): Record<string, Values> {
  const weights = Object.fromEntries(randomArrays(build, { seed: 1 }));
  const random = new Random(1);
  for (const { shape, data } of Object.values(weights)) {
    if (shape.length === 1) data.set(data.map((value) => value + 0.2 * (random.next() - 0.5)));
  }
  return weights;
}

export function transposed({ shape: [rows, columns], data }: Values): Values {
  const result = new Float32Array(data.length);
  const BAND = 32;
  for (let band = 0; band < rows; band += BAND) {
    const end = Math.min(band + BAND, rows);
    for (let column = 0; column < columns; column++) {
      for (let row = band; row < end; row++) result[column * rows + row] = data[row * columns + column];
    }
  }
  return { shape: [columns, rows], data: result };
}

/** Turns PyTorch's [out, in] matrices into the [in, out] that the peers' own layers keep. */
export function inPeerLayout(weights: Record<string, Values>): Record<string, Values> {
  return mapValues(weights, (values, name) =>
    values.shape.length === 2 && !name.includes('embeddings') ? transposed(values) : values,
  );
}

export function upload(rt: Runtime, arrays: Record<string, Values>): Record<string, Tensor> {
  return mapValues(arrays, ({ data, shape }) => rt.tensor(data, shape));
}

export function uploadWeights(rt: Runtime, arrays: Record<string, Values>): Weights {
  const tensors = mapValues(arrays, ({ data, shape }) => rt.parameter(data as Float32Array, shape));
  return Weights.from(new Map(Object.entries(tensors)), { owned: true });
}

/** Runs `call` up to its result on the CPU, and in the end frees `owned`. */
export function prepared(rt: Runtime, call: () => Tensor, owned: { dispose(): void }[]): Prepared {
  return {
    run: () => rt.scope(() => call().read() as Promise<Float32Array>),
    dispose(): void {
      for (const each of owned) each.dispose();
      rt.trim();
    },
  };
}

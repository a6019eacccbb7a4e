import { type SampleProblem, sampleKernel } from '@deixis/kernels';
import type { Tensor } from '../tensor.js';
import { checkType, show } from './checks.js';

export interface SampleOptions extends Omit<SampleProblem, 'rows' | 'columns'> {
  /** Divides the logits; 1 by default. 0 takes the largest. */
  temperature?: number;
  /** By default each call takes a new one from the runtime's random stream, which dropout shares. */
  seed?: number;
}

function pickColumns(operation: string, x: Tensor, settings: SampleOptions): Tensor<'i32'> {
  checkType(operation, 'f32', x);
  const columns = x.shape.at(-1);
  if (!columns) throw new RangeError(`${operation}: ${show(x.shape)} has nothing to pick along its last dimension`);
  const out = x.runtime.empty(x.shape.slice(0, -1), 'i32');
  x.runtime.launch(sampleKernel, { ...settings, rows: out.size, columns }, { x, out });
  return out;
}

/** Where the largest value lies along the last dimension. The first wins a tie. */
export function argmax(x: Tensor): Tensor<'i32'> {
  return pickColumns('argmax', x, {});
}

/** Throws as `sample` would, before there are any logits. */
export function checkSampleOptions({ temperature = 1, topK = 1, topP = 1, seed = 0, step = 0 }: SampleOptions): void {
  const check = (name: string, value: number, valid: boolean, expected: string): void => {
    if (typeof value !== 'number' || !valid) throw new RangeError(`${name} must be ${expected}; got ${value}`);
  };
  check('temperature', temperature, temperature >= 0 && temperature <= 1e30, 'a number from 0 to 1e30');
  check('topK', topK, Number.isInteger(topK) && topK > 0, 'a whole number above 0');
  check('topP', topP, topP > 0 && topP <= 1, 'above 0 and at most 1');
  check('seed', seed, seed >>> 0 === seed, 'a whole number from 0 to 4294967295');
  check('step', step, step >>> 0 === step, 'a whole number from 0 to 4294967295');
}

/** Draws an index from the softmax of `logits` along the last dimension, after temperature, top-k and top-p. */
export function sample(logits: Tensor, options: SampleOptions = {}): Tensor<'i32'> {
  checkSampleOptions(options);
  const { temperature = 1, topK, topP, step } = options;
  if (temperature === 0) return argmax(logits);
  return pickColumns('sample', logits, {
    temperature,
    topK,
    topP,
    step,
    seed: options.seed ?? logits.runtime.nextSeed(),
  });
}

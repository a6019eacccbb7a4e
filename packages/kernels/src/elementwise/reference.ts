import { sizeOf } from '../core/shape.js';
import { type Outputs, tabulate, type Values } from '../testing/suite.js';
import type { BinaryOperation, ElementwiseOperation, UnaryOperation } from './operations.js';
import type { ElementwiseProblem } from './plan.js';

const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x));
const normalDensity = (x: number): number => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);

/** From its Taylor series, whose terms all have one sign. */
function normalCdf(x: number): number {
  if (Math.abs(x) > 9) return x > 0 ? 1 : 0;
  let sum = 0;
  for (let term = x, odd = 3; sum + term !== sum; term *= (x * x) / odd, odd += 2) sum += term;
  return 0.5 + sum * normalDensity(x);
}

export const UNARY: Record<UnaryOperation | 'identity', (x: number) => number> = {
  identity: (x) => x,
  neg: (x) => -x,
  abs: Math.abs,
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  sin: Math.sin,
  tanh: Math.tanh,
  sigmoid,
  relu: (x) => Math.max(x, 0),
  silu: (x) => x * sigmoid(x),
  'gelu-sigmoid': (x) => x * sigmoid(1.702 * x),
  gelu: (x) => x * normalCdf(x),
  'gelu-tanh': (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
};

const softplus = (x: number): number => (x > 40 ? x : Math.log1p(Math.exp(x)));

const BINARY: Record<BinaryOperation, (x: number, y: number) => number> = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  div: (x, y) => x / y,
  maximum: (x, y) => Math.max(x, y),
  minimum: (x, y) => Math.min(x, y),
  equal: (x, y) => Number(x === y),
  bce: (x, y) => y * softplus(-x) + (1 - y) * softplus(x),
};

/** A central difference, so that no derivative is written out twice. */
function slope(f: (x: number) => number, x: number): number {
  const step = 1e-6 * Math.max(Math.abs(x), 1e-2);
  return (f(x + step) - f(x - step)) / (2 * step);
}

function functionOf(operation: ElementwiseOperation): (...values: number[]) => number {
  if (operation === 'div-backward') return (x, y, grad) => grad * slope((divisor) => x / divisor, y);
  const [name, backward] = operation.split(/-(?=backward)/);
  const [unary, binary] = [UNARY[name as UnaryOperation], BINARY[name as BinaryOperation]];
  if (!backward) return unary ?? binary;
  return unary ? (x, grad) => grad * slope(unary, x) : (x, y, grad) => grad * slope((moved) => binary(moved, y), x);
}

export function elementwiseReference({ operation, shape, inputs }: ElementwiseProblem, operands: Values): Outputs {
  const apply = functionOf(operation);
  const readers = inputs.map((input, i) => (index: number): number => {
    if (typeof input === 'number') return input;
    let offset = 0;
    for (let back = 1, rest = index, stride = 1; back <= input.length; back++) {
      const [length, own] = [shape[shape.length - back], input[input.length - back]];
      offset += ((rest % length) % own) * stride;
      rest = Math.floor(rest / length);
      stride *= own;
    }
    return operands['abc'[i]][offset];
  });
  const [a, b, c] = readers;
  return { out: tabulate(sizeOf(shape), (index) => apply(a(index), b?.(index), c?.(index))) };
}

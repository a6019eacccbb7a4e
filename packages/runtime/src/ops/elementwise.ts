import { convertKernel, dropoutKernel, type ElementwiseOperation, type UnaryOperation } from '@deixis/kernels';
import { record } from '../tape.js';
import { checkUnpacked, type Tensor } from '../tensor.js';
import { checkChoice, checkProbability, checkType } from './checks.js';
import { map, reduceTo } from './primitives.js';
import { reshape } from './views.js';

export type Operand = Tensor | number;

/** `slopes` give each operand's gradient in the output's shape; `saved` are the operands that they read. */
export function binary(
  operation: ElementwiseOperation,
  operands: [Operand, Operand],
  saved: Operand[],
  slopes: ((grad: Tensor) => Tensor)[],
): Tensor<'f32'> {
  const tensorOf = (operand: Operand): Tensor | undefined => (typeof operand === 'number' ? undefined : operand);
  const inputs = operands.map(tensorOf);
  return record(map(operation, ...operands), inputs, saved.map(tensorOf), (grad, needed) =>
    inputs.map((input, i) => needed[i] && input && reduceTo(slopes[i](grad), input.shape)),
  );
}

export function add(a: Operand, b: Operand): Tensor<'f32'> {
  return binary('add', [a, b], [], [(grad) => grad, (grad) => grad]);
}

export function sub(a: Operand, b: Operand): Tensor<'f32'> {
  return binary('sub', [a, b], [], [(grad) => grad, (grad) => map('neg', grad)]);
}

export function mul(a: Operand, b: Operand): Tensor<'f32'> {
  return binary('mul', [a, b], [a, b], [(grad) => map('mul', grad, b), (grad) => map('mul', grad, a)]);
}

export function div(a: Operand, b: Operand): Tensor<'f32'> {
  return binary('div', [a, b], [a, b], [(grad) => map('div', grad, b), (grad) => map('div-backward', a, b, grad)]);
}

function shareOfGreater(x: Operand, y: Operand): (grad: Tensor) => Tensor {
  return (grad) => map('maximum-backward', x, y, grad);
}

export function maximum(a: Operand, b: Operand): Tensor<'f32'> {
  return binary('maximum', [a, b], [a, b], [shareOfGreater(a, b), shareOfGreater(b, a)]);
}

export function minimum(a: Operand, b: Operand): Tensor<'f32'> {
  return binary('minimum', [a, b], [a, b], [shareOfGreater(b, a), shareOfGreater(a, b)]);
}

function unary(operation: UnaryOperation, x: Tensor): Tensor<'f32'> {
  return record(map(operation, x), [x], [x], (grad) => [map(`${operation}-backward`, x, grad)]);
}

export const neg = (x: Tensor): Tensor<'f32'> => unary('neg', x);
export const abs = (x: Tensor): Tensor<'f32'> => unary('abs', x);
export const exp = (x: Tensor): Tensor<'f32'> => unary('exp', x);
export const log = (x: Tensor): Tensor<'f32'> => unary('log', x);
export const sqrt = (x: Tensor): Tensor<'f32'> => unary('sqrt', x);
export const sin = (x: Tensor): Tensor<'f32'> => unary('sin', x);
export const tanh = (x: Tensor): Tensor<'f32'> => unary('tanh', x);
export const sigmoid = (x: Tensor): Tensor<'f32'> => unary('sigmoid', x);
export const relu = (x: Tensor): Tensor<'f32'> => unary('relu', x);
export const silu = (x: Tensor): Tensor<'f32'> => unary('silu', x);

export function gelu(x: Tensor, { approximate }: { approximate?: 'none' | 'tanh' } = {}): Tensor<'f32'> {
  checkChoice('gelu', 'approximate', approximate, ['none', 'tanh']);
  return unary(approximate === 'tanh' ? 'gelu-tanh' : 'gelu', x);
}

/** To `i32`, it rounds towards zero. */
export function cast<Type extends 'f32' | 'i32'>(x: Tensor, dtype: Type): Tensor<Type> {
  checkChoice('cast', 'dtype', dtype, ['f32', 'i32']);
  checkUnpacked('cast', x);
  if (x.dtype === dtype) return reshape(x as Tensor<Type>, x.shape);
  const out = x.runtime.empty(x.shape, dtype);
  x.runtime.launch(convertKernel, { from: x.dtype, size: x.size }, { x, out });
  return out;
}

export function dropout(
  x: Tensor,
  { p = 0.5, training = true }: { p?: number; training?: boolean } = {},
): Tensor<'f32'> {
  checkType('dropout', 'f32', x);
  checkProbability('dropout', p);
  if (!training || p === 0) return reshape(x as Tensor<'f32'>, x.shape);
  const problem = { size: x.size, p, seed: x.runtime.nextSeed() };
  const masked = (input: Tensor): Tensor<'f32'> => {
    const out = x.runtime.empty(x.shape);
    x.runtime.launch(dropoutKernel, problem, { x: input, out });
    return out;
  };
  return record(masked(x), [x], [], (grad) => [masked(grad)]);
}

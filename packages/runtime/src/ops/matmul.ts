import { ACTIVATIONS, type Activation, matmulKernel, type Shape, sizeOf } from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { broadcastShapes, checkChoice, checkOperandShape, checkType, show } from './checks.js';
import { broadcastTo } from './layout.js';
import { map, reduceTo } from './primitives.js';
import { reshape } from './views.js';
import { formatOf } from './weights.js';

/** The result is `activation(product + bias) + residual`, in one kernel. */
export interface LinearOptions {
  bias?: Tensor;
  activation?: Activation;
  residual?: Tensor;
}

export interface MatmulOptions extends LinearOptions {
  transposeA?: boolean;
  transposeB?: boolean;
}

/** On [batch, rows, columns] operands, where a batch of 1 is shared. The result, and `residual`, have `shape`. */
function batchedProduct(a: Tensor, b: Tensor, options: MatmulOptions, shape?: Shape): Tensor<'f32'> {
  const { runtime } = a;
  const { transposeA = false, transposeB = false, bias, activation, residual } = options;
  const [sharedA, sharedB] = [a.shape[0] === 1, b.shape[0] === 1];
  const batch = sharedA ? b.shape[0] : a.shape[0];
  const [m, k] = transposeA ? [a.shape[2], a.shape[1]] : [a.shape[1], a.shape[2]];
  const n = b.shape[transposeB ? 1 : 2];
  const out = runtime.empty(shape ?? [batch, m, n]);
  const preactivation = activation && needsGradient(a, b, bias) ? runtime.empty(out.shape) : undefined;
  const formatB = b.dtype === 'f32' ? undefined : formatOf('matmul', b);
  const epilogue = { bias: !!bias, activation, residual: !!residual, keepPreactivation: !!preactivation };
  const problem = { batch, m, n, k, transposeA, transposeB, sharedA, sharedB, formatB, ...epilogue };
  runtime.launch(matmulKernel, problem, { a, b, bias, residual, preactivation, out });

  return record(out, [a, b, bias, residual], [a, b, preactivation], (gradOut, needed) => {
    const grad = reshape(
      activation && preactivation ? map(`${activation}-backward`, preactivation, gradOut) : gradOut,
      [batch, m, n],
    );
    const gradA = (): Tensor =>
      transposeA
        ? batchedProduct(b, grad, { transposeA: transposeB, transposeB: true })
        : batchedProduct(grad, b, { transposeB: !transposeB });
    const gradB = (): Tensor =>
      transposeB
        ? batchedProduct(grad, a, { transposeA: true, transposeB: transposeA })
        : batchedProduct(a, grad, { transposeA: !transposeA });
    return [
      needed[0] && reduceTo(gradA(), a.shape),
      needed[1] && reduceTo(gradB(), b.shape),
      needed[2] && reduceTo(grad, [n]),
      gradOut,
    ];
  });
}

/** As `torch.matmul`: leading dimensions broadcast, and a vector counts as a row on the left, a column on the right. */
export function matmul(a: Tensor, b: Tensor, options: MatmulOptions = {}): Tensor<'f32'> {
  const { bias, activation, residual } = options;
  checkType('matmul', 'f32', a, bias, residual);
  if (formatOf('matmul', b) !== 'f32' && (b.shape.length !== 2 || options.transposeA)) {
    throw new RangeError('matmul: a packed weight is one matrix, and the other operand is not transposed');
  }
  checkChoice('matmul', 'activation', activation, ACTIVATIONS);
  const [vectorA, vectorB] = [a.shape.length === 1, b.shape.length === 1];
  const [transposeA, transposeB] = [!!options.transposeA && !vectorA, !!options.transposeB && !vectorB];
  const matrixA = vectorA ? [1, a.size] : a.shape.slice(-2);
  const matrixB = vectorB ? [b.size, 1] : b.shape.slice(-2);
  const [m, k] = transposeA ? matrixA.toReversed() : matrixA;
  const [innerB, n] = transposeB ? matrixB.toReversed() : matrixB;
  if (k === undefined || k !== innerB) {
    const [left, right] = [show(a.shape) + (transposeA ? 'ᵀ' : ''), show(b.shape) + (transposeB ? 'ᵀ' : '')];
    throw new RangeError(`matmul: cannot multiply ${left} by ${right}`);
  }
  checkOperandShape('matmul', 'bias', bias, [n]);
  const leading = broadcastShapes('matmul', [a.shape.slice(0, -2), b.shape.slice(0, -2)]);
  const shape = [...leading, ...(vectorA ? [] : [m]), ...(vectorB ? [] : [n])];

  return a.runtime.scope(() => {
    const stack = (x: Tensor, matrix: Shape): Tensor =>
      sizeOf(x.shape.slice(0, -2)) === 1
        ? reshape(x, [1, ...matrix])
        : reshape(broadcastTo(x, [...leading, ...matrix]), [sizeOf(leading), ...matrix]);
    const right = stack(b, matrixB);
    // Against one shared matrix, the whole batch is a single tall product.
    const left = right.shape[0] === 1 && !transposeA ? reshape(a, [1, sizeOf(leading) * m, k]) : stack(a, matrixA);
    const epilogue = { bias, activation, residual: residual && broadcastTo(residual, shape) };
    return batchedProduct(left, right, { transposeA, transposeB, ...epilogue }, shape);
  });
}

/** `weight` is [out, in], as in PyTorch. */
export function linear(x: Tensor, weight: Tensor, options: LinearOptions = {}): Tensor<'f32'> {
  if ('runtime' in options) throw new TypeError('linear takes its bias as { bias }');
  return matmul(x, weight, { ...options, transposeB: true });
}

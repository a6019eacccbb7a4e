import { crossEntropyBackwardKernel, crossEntropyKernel } from '@deixis/kernels';
import { record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkChoice, checkIndices, checkOperandShape, checkType } from './checks.js';
import { binary, div, mul, neg } from './elementwise.js';
import { rowsOf } from './normalization.js';
import { map } from './primitives.js';
import { mean, sum } from './reductions.js';

const REDUCTIONS = ['mean', 'sum', 'none'] as const;

export type Reduction = (typeof REDUCTIONS)[number];

/** `logits` is [..., classes] and `targets` [...]. The mean is over the targets that are not `ignoreIndex`. */
export function crossEntropy(
  logits: Tensor,
  targets: Tensor,
  { ignoreIndex = -100, reduction = 'mean' }: { ignoreIndex?: number; reduction?: Reduction } = {},
): Tensor<'f32'> {
  const { runtime } = logits;
  checkType('crossEntropy', 'f32', logits);
  checkType('crossEntropy', 'i32', targets);
  checkChoice('crossEntropy', 'reduction', reduction, REDUCTIONS);
  checkOperandShape('crossEntropy', 'targets', targets, logits.shape.slice(0, -1));
  const problem = { ...rowsOf('crossEntropy', logits), ignoreIndex };
  checkIndices('crossEntropy', targets, problem.columns, ignoreIndex);

  return runtime.scope(() => {
    const [loss, counted] = [runtime.empty(targets.shape), runtime.empty(targets.shape)];
    runtime.launch(crossEntropyKernel, problem, { x: logits, targets, loss, counted });
    record(loss, [logits], [logits, targets], (gradLoss) => {
      const gradX = runtime.empty(logits.shape);
      runtime.launch(crossEntropyBackwardKernel, problem, { x: logits, targets, gradLoss, gradX });
      return [gradX];
    });
    if (reduction === 'none') return loss;
    return reduction === 'sum' ? sum(loss) : div(sum(loss), sum(counted));
  });
}

/** `targets` are probabilities. The mean is over all elements, whatever their `weight`. */
export function binaryCrossEntropyWithLogits(
  logits: Tensor,
  targets: Tensor,
  { weight, reduction = 'mean' }: { weight?: Tensor; reduction?: Reduction } = {},
): Tensor<'f32'> {
  checkChoice('binaryCrossEntropyWithLogits', 'reduction', reduction, REDUCTIONS);
  checkOperandShape('binaryCrossEntropyWithLogits', 'targets', targets, logits.shape);
  return logits.runtime.scope(() => {
    const slopes = [
      (grad: Tensor) => map('bce-backward', logits, targets, grad),
      (grad: Tensor) => neg(mul(grad, logits)),
    ];
    const plain = binary('bce', [logits, targets], [logits, targets], slopes);
    const loss = weight ? mul(plain, weight) : plain;
    if (reduction === 'none') return loss;
    return reduction === 'sum' ? sum(loss) : mean(loss);
  });
}

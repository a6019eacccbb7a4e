import { groupNormBackwardKernel, groupNormKernel, sizeOf } from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkOperandShape, checkType, show } from './checks.js';
import { reduceTo } from './primitives.js';

export interface GroupNormOptions {
  numGroups: number;
  weight?: Tensor;
  bias?: Tensor;
  eps?: number;
}

/** As `torch.nn.functional.group_norm`, on [batch, ..., channels]. */
export function groupNorm(x: Tensor, options: GroupNormOptions): Tensor<'f32'> {
  const { runtime, shape } = x;
  if (typeof options !== 'object') throw new TypeError('groupNorm takes its number of groups as { numGroups }');
  const { numGroups: groups, weight, bias, eps = 1e-5 } = options;
  checkType('groupNorm', 'f32', x, weight, bias);
  if (shape.length < 2) throw new RangeError(`groupNorm expects [batch, ..., channels], not ${show(shape)}`);
  const [batch, pixels, channels] = [shape[0], sizeOf(shape.slice(1, -1)), shape[shape.length - 1]];
  if (!Number.isInteger(groups) || groups < 1 || channels % groups !== 0) {
    throw new RangeError(`groupNorm: numGroups must divide the ${channels} channels; got ${groups}`);
  }
  checkOperandShape('groupNorm', 'weight', weight, [channels]);
  checkOperandShape('groupNorm', 'bias', bias, [channels]);

  return runtime.scope(() => {
    const keepStatistics = needsGradient(x, weight);
    const [normalized, inverseStd] = keepStatistics ? [runtime.empty(shape), runtime.empty([batch, groups])] : [];
    const out = runtime.empty(shape);
    const problem = { batch, pixels, channels, groups, eps, weight: !!weight, bias: !!bias, keepStatistics };
    runtime.launch(groupNormKernel, problem, { x, weight, bias, out, normalized, inverseStd });

    return record(out, [x, weight, bias], [normalized, inverseStd, weight], (gradOut, needed) => {
      const gradX = needed[0] && runtime.empty(shape);
      if (gradX) runtime.launch(groupNormBackwardKernel, problem, { gradOut, normalized, inverseStd, weight, gradX });
      const gradWeight = needed[1] && reduceTo(gradOut, [channels], { factor: normalized });
      return [gradX, gradWeight, needed[2] && reduceTo(gradOut, [channels])];
    });
  });
}

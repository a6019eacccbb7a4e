import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch, type Plan } from '../core/plan.js';
import { axesParam, mergeAxes, packWidth, type Shape, sizeOf, stridesOf } from '../core/shape.js';
import * as shaders from '../generated/elementwise.js';
import { type ElementwiseOperation, wgslName } from './operations.js';

/** `out` = operation(`a`, `b`, `c`). */
export interface ElementwiseProblem {
  operation: ElementwiseOperation;
  shape: Shape;
  /** For each argument, a shape that broadcasts to `shape`. One of them may be a number, in place of an operand. */
  inputs: readonly (Shape | number)[];
}

function planMap({ operation, shape, inputs }: ElementwiseProblem): Plan {
  const axes = mergeAxes(
    shape,
    inputs.map((input) => stridesOf(typeof input === 'number' ? [] : input, shape)),
  );
  const width = packWidth(axes[0].length);
  const { packs, workgroups } = threadPerPack(sizeOf(shape), width);
  const kinds = inputs.map((input, i) => (typeof input === 'number' ? 's' : axes[0].strides[i] ? 'p' : 'r'));
  const [a = false, b = false, c = false] = kinds.map((kind) => kind !== 's');
  const map = launch(shaders.map, {
    options: { OPERATION: wgslName(operation), INPUTS: kinds.join(''), WIDTH: width, RANK: axes.length },
    params: { packs, scalar: inputs.find((input) => typeof input === 'number') ?? 0, axes: axesParam(axes, width) },
    operands: { a, b, c },
    workgroups,
  });
  return { launches: [map] };
}

export const elementwiseKernel: Kernel<ElementwiseProblem> = {
  name: 'elementwise',
  variants: { packed: { plan: planMap } },
};

import { type Kernel, launch, type Plan } from '../core/plan.js';
import { ceilDiv } from '../core/shape.js';
import * as shaders from '../generated/convert.js';

/** `x` becomes f32 in `out`, or i32 if it is f32. `q8` is signed bytes, times one of `scales` for each `columns`. */
export interface ConvertProblem {
  from: 'f16' | 'bf16' | 'q8' | 'i32' | 'f32';
  size: number;
  columns?: number;
}

const PER_WORD = { q8: 4, f16: 2, bf16: 2, i32: 1, f32: 1 };

function planConvert({ from, size, columns = size }: ConvertProblem): Plan {
  const convert = launch(shaders.convert, {
    options: { FROM: from },
    params: { size, columns },
    operands: { scales: from === 'q8' },
    workgroups: ceilDiv(size, 256 * PER_WORD[from]),
  });
  return { launches: [convert] };
}

export const convertKernel: Kernel<ConvertProblem> = {
  name: 'convert',
  variants: { 'thread-per-word': { plan: planConvert } },
};

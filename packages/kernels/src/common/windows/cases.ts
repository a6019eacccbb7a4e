import type { Case } from '../../testing/suite.js';
import type { Windows } from './sizes.js';

/** A case with square windows over a map of this `shape`. */
export function windowsCase<Rest>(
  shape: number[],
  [side, step, margin]: number[],
  note: string,
  rest: Rest,
): Case<Windows & Rest> {
  const [batch, height, width, channels] = shape;
  const windows = { kernel: [side, side], stride: [step, step], padding: [margin, margin] } as const;
  return {
    name: `${shape.join('x')} ${side}x${side} ${step > 1 ? `stride ${step} ` : ''}${note}`.trim(),
    problem: { batch, height, width, channels, ...windows, ...rest },
  };
}

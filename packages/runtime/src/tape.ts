import type { Tensor } from './tensor.js';

/** Gives each input's gradient from the output's. It may leave out those that are not `needed`. */
export type Backward = (grad: Tensor, needed: boolean[]) => (Tensor | undefined | false)[];

export interface Step {
  output: Tensor;
  inputs: (Tensor | undefined)[];
  needed: boolean[];
  backward: Backward;
  held: Tensor[];
}

export interface Tape {
  /** The parameters, and everything computed from them. */
  tracked: Set<Tensor | undefined>;
  steps: Step[];
}

/** Whether a gradient will be asked of any of these, so that a kernel should keep what its backward pass needs. */
export function needsGradient(first: Tensor, ...others: (Tensor | undefined)[]): boolean {
  const tracked = first.runtime.tape?.tracked;
  return tracked !== undefined && (tracked.has(first) || others.some((tensor) => tracked.has(tensor)));
}

/** Tells the tape, if there is one, how `output` was made. `saved` lists the tensors whose values `backward` reads. */
export function record<Output extends Tensor>(
  output: Output,
  inputs: (Tensor | undefined)[],
  saved: (Tensor | undefined)[],
  backward: Backward,
): Output {
  const { tape } = output.runtime;
  if (!tape) return output;
  const needed = inputs.map((input) => tape.tracked.has(input));
  if (!needed.includes(true)) return output;
  const held = saved.filter((tensor) => tensor !== undefined);
  for (const tensor of held) tensor.hold();
  tape.tracked.add(output);
  tape.steps.push({ output, inputs, needed, backward, held });
  return output;
}

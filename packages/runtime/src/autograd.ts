import { add } from './ops/elementwise.js';
import { detach } from './ops/views.js';
import type { Step, Tape } from './tape.js';
import type { Tensor } from './tensor.js';

export interface ValueAndGrad {
  value: Tensor;
  /** By parameter name. A parameter that the value does not depend on has none. */
  gradients: Map<string, Tensor>;
}

function release({ held }: Step): void {
  for (const tensor of held.splice(0)) tensor.unhold();
}

/** Walks the tape backwards, freeing each step's activations and gradient as soon as it has passed. */
function backpropagate({ steps }: Tape, value: Tensor, gradients: Map<Tensor | undefined, Tensor>): void {
  const { runtime } = value;
  gradients.set(value, runtime.full(value.shape, 1).keep());
  for (const step of steps.toReversed()) {
    const grad = gradients.get(step.output);
    if (grad) {
      runtime.scope(() => {
        step.backward(grad, step.needed).forEach((part, i) => {
          if (!part || !step.needed[i]) return;
          const earlier = gradients.get(step.inputs[i]);
          gradients.set(step.inputs[i], (earlier ? add(earlier, part) : detach(part)).keep());
          earlier?.dispose();
        });
      });
      gradients.delete(step.output);
      grad.dispose();
    }
    release(step);
  }
}

/** Runs `fn` in a scope of its own, and differentiates the one-element tensor that it returns. */
export function valueAndGrad(parameters: ReadonlyMap<string, Tensor>, fn: () => Tensor): ValueAndGrad {
  const [first] = parameters.values();
  if (!first) throw new Error('valueAndGrad needs at least one parameter');
  const { runtime } = first;
  if (runtime.tape) throw new Error('valueAndGrad cannot run inside another');
  const tape: Tape = { tracked: new Set([...parameters.values()].filter(({ dtype }) => dtype === 'f32')), steps: [] };
  const gradients = new Map<Tensor | undefined, Tensor>();

  return runtime.scope(() => {
    try {
      runtime.tape = tape;
      const value = runtime.scope(fn);
      runtime.tape = undefined;
      if (value?.size !== 1)
        throw new RangeError('The function given to valueAndGrad must return a one-element tensor');
      backpropagate(tape, value, gradients);
      const named = new Map<string, Tensor>();
      for (const [name, parameter] of parameters) {
        const gradient = gradients.get(parameter);
        if (gradient) named.set(name, detach(gradient));
      }
      return { value, gradients: named };
    } finally {
      runtime.tape = undefined;
      tape.steps.forEach(release);
      for (const gradient of gradients.values()) gradient.dispose();
    }
  });
}

import { add } from './ops/elementwise.js';
import { detach } from './ops/views.js';
import type { Runtime } from './runtime.js';
import type { Step, Tape } from './tape.js';
import { Tensor } from './tensor.js';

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

function newTape(parameters: ReadonlyMap<string, Tensor>): { runtime: Runtime; tape: Tape } {
  const [first] = parameters.values();
  if (!first) throw new Error('valueAndGrad needs at least one parameter');
  const tracked = new Set([...parameters.values()].filter(({ dtype }) => dtype === 'f32'));
  return { runtime: first.runtime, tape: { tracked, steps: [] } };
}

function recording<Result>(runtime: Runtime, tape: Tape, fn: () => Result): Result {
  if (runtime.tape) throw new Error('valueAndGrad cannot run inside another');
  runtime.tape = tape;
  try {
    return fn();
  } finally {
    runtime.tape = undefined;
  }
}

function differentiate(parameters: ReadonlyMap<string, Tensor>, tape: Tape, value: Tensor): Map<string, Tensor> {
  if (value?.size !== 1) throw new RangeError('The function given to valueAndGrad must return a one-element tensor');
  const gradients = new Map<Tensor | undefined, Tensor>();
  try {
    backpropagate(tape, value, gradients);
    const named = new Map<string, Tensor>();
    for (const [name, parameter] of parameters) {
      const gradient = gradients.get(parameter);
      if (gradient) named.set(name, detach(gradient));
    }
    return named;
  } finally {
    for (const gradient of gradients.values()) gradient.dispose();
  }
}

/** Runs `fn` in a scope of its own, and differentiates the one-element tensor that it returns. */
export function valueAndGrad(parameters: ReadonlyMap<string, Tensor>, fn: () => Tensor): ValueAndGrad {
  const { runtime, tape } = newTape(parameters);
  return runtime.scope(() => {
    try {
      const value = recording(runtime, tape, () => runtime.scope(fn));
      return { value, gradients: differentiate(parameters, tape, value) };
    } finally {
      tape.steps.forEach(release);
    }
  });
}

/** A computation that may wait for promises, through `yield* awaited(promise)`. */
export type Pausing<Result> = Generator<Promise<unknown>, Result, unknown>;

export function* awaited<Value>(promise: Promise<Value>): Pausing<Value> {
  return (yield promise) as Value;
}

/**
 * As `valueAndGrad`, for a function that may pause, as a loss does that reads predictions back to match them.
 * It is a generator, not `async`, so that what runs during a pause is neither recorded nor freed with it.
 * The results are the caller's to dispose.
 */
export async function valueAndGradAsync(
  parameters: ReadonlyMap<string, Tensor>,
  fn: () => Tensor | Pausing<Tensor>,
): Promise<ValueAndGrad> {
  const { runtime, tape } = newTape(parameters);
  const made: Tensor[] = [];
  const record = <Result>(part: () => Result): Result => recording(runtime, tape, () => runtime.collect(made, part));
  const free = (kept?: Tensor): void => {
    for (const tensor of made) if (tensor.owner === 'scope' && tensor !== kept) tensor.dispose();
  };
  const finish = async (running: Pausing<Tensor>): Promise<Tensor> => {
    let reached = record(() => running.next());
    while (!reached.done) {
      reached = await reached.value.then(
        (answer) => record(() => running.next(answer)),
        (error) => record(() => running.throw(error)),
      );
    }
    return reached.value;
  };
  try {
    const begun = record(fn);
    const value = begun instanceof Tensor ? begun : await finish(begun);
    free(value);
    return runtime.scope(() => ({ gradients: differentiate(parameters, tape, value), value: detach(value) }));
  } finally {
    free();
    tape.steps.forEach(release);
  }
}

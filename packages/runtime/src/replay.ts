import { partOf } from './gpu/memory.js';
import { detach } from './ops/views.js';
import { Recording } from './recording.js';
import type { Runtime } from './runtime.js';
import { Tensor } from './tensor.js';

/** The least recently used goes first. Making one again costs about one eager run. */
const MOST_RECORDINGS = 64;

export type Replayed<Fn> = Fn & {
  /** Lets go of the weights and other tensors that the recordings use. */
  dispose(): void;
};

/** A copy of nested arrays and plain objects, with each tensor replaced. */
export function mapTensors<Value>(value: Value, replace: (tensor: Tensor) => unknown): Value {
  if (value instanceof Tensor) return replace(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapTensors(item, replace)) as Value;
  if (typeof value !== 'function' && (typeof value !== 'object' || value === null)) return value;
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    throw new TypeError(
      'A replayed or captured function is not async, and takes and returns tensors, numbers, strings, arrays and plain objects only',
    );
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTensors(item, replace)])) as Value;
}

export function recordCall<Args extends unknown[], Result>(
  rt: Runtime,
  fn: (...args: Args) => Result,
  args: Args,
): [Recording, Result] {
  // Each input gets an identity of its own, in case it is also another input, or a tensor that `fn` captured.
  const inputs: Tensor[] = [];
  const standIns = mapTensors(
    args,
    ({ memory, shape, dtype }) => inputs[inputs.push(rt.view(partOf(memory), shape, dtype)) - 1],
  );
  const recording = new Recording(
    rt,
    inputs.map(({ memory }) => memory),
  );
  rt.recorder = recording;
  try {
    const result = rt.scope(() => fn(...standIns));
    const outputs: Tensor[] = [];
    mapTensors(result, (tensor) => outputs.push(tensor));
    recording.finish(outputs.map(({ memory }) => memory));
    return [recording, result];
  } catch (error) {
    recording.dispose();
    throw error;
  } finally {
    rt.recorder = undefined;
  }
}

/**
 * Runs `fn` once for each set of argument shapes, and from then on queues the same dispatches without running it.
 * `fn` must depend on its arguments alone, and on tensors such as weights, whose current values each run reads.
 */
export function replay<Args extends unknown[], Result>(
  rt: Runtime,
  fn: (...args: Args) => Result,
): Replayed<(...args: Args) => Result> {
  const recordings = new Map<string, [Recording, Result]>();

  function run(...args: Args): Result {
    // Whoever is watching needs the operations themselves.
    if (rt.tape || rt.recorder || rt.onLaunch) return fn(...args);
    const inputs: Tensor[] = [];
    const shapes = mapTensors(args, (tensor) => inputs.push(tensor) && { [tensor.dtype]: tensor.shape });
    // Plain JSON writes null, undefined, NaN and the infinities alike.
    const key = JSON.stringify(shapes, (_, value) => (typeof value === 'object' ? value : `${typeof value} ${value}`));
    if (inputs.some(({ runtime }) => runtime !== rt))
      throw new Error('replay: its tensors belong to different runtimes');
    const known = recordings.get(key);
    const [recording, result] = known ?? recordCall(rt, fn, args);
    recordings.delete(key);
    // The kept result only describes shapes: its tensors are views that this call's scope frees.
    recordings.set(key, known ?? [recording, mapTensors(result, detach)]);
    if (recordings.size > MOST_RECORDINGS) forget(recordings.keys().next().value as string);
    if (!known) return result;
    const { steps, outputs } = recording.place(inputs.map(({ memory }) => memory));
    for (const [work, operands] of steps) rt.queue.dispatch(work, operands);
    let next = 0;
    return mapTensors(result, ({ shape, dtype }) => rt.view(outputs[next++], shape, dtype));
  }

  function forget(key: string): void {
    recordings.get(key)?.[0].dispose();
    recordings.delete(key);
  }

  return Object.assign((...args: Args) => rt.scope(() => run(...args)), {
    dispose: () => [...recordings.keys()].forEach(forget),
  });
}

/** The length to pad a sequence to, so that few recordings serve all lengths and at most an eighth is padding. */
export function lengthBucket(length: number): number {
  const step = Math.max(4, 2 ** (Math.ceil(Math.log2(length)) - 4));
  return Math.ceil(length / step) * step;
}

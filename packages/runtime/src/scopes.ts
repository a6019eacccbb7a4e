import { Tensor } from './tensor.js';

function findTensors(value: unknown, found: Set<unknown>): void {
  if (typeof value !== 'object' || value === null || found.has(value)) return;
  found.add(value);
  if (value instanceof Tensor) return;
  if (Array.isArray(value) || value instanceof Map || value instanceof Set) {
    for (const item of value.values()) findTensors(item, found);
  } else if ([Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    for (const item of Object.values(value)) findTensors(item, found);
  }
}

/** Scopes never span an `await`, so overlapping calls cannot free each other's tensors. */
export class Scopes {
  private current?: Tensor[];

  adopt<T extends Tensor>(tensor: T): T {
    if (this.current) this.current.push(tensor);
    else tensor.keep();
    return tensor;
  }

  collect<Result>(made: Tensor[], fn: () => Result): Result {
    const outer = this.current;
    this.current = made;
    try {
      return fn();
    } finally {
      this.current = outer;
    }
  }

  run<Result>(fn: () => Result): Result {
    if (fn.constructor.name === 'AsyncFunction') {
      throw new TypeError(
        'A scope ends when its function returns, so it cannot be async. Return tensor.read() and await the scope.',
      );
    }
    const outer = this.current;
    const made: Tensor[] = [];
    const returned = new Set<unknown>();
    this.current = made;
    try {
      const result = fn();
      findTensors(result, returned);
      return result;
    } finally {
      this.current = outer;
      for (const tensor of made) {
        if (tensor.owner !== 'scope') continue;
        if (returned.has(tensor)) this.adopt(tensor);
        else tensor.dispose();
      }
    }
  }
}

/** A seeded stream of test data. */
export class Random {
  constructor(private state: number) {}

  /** In [0, 1): a Weyl sequence, scrambled. */
  next(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    return scramble(this.state) / 2 ** 32;
  }

  /** Evenly spread between `-spread` and `spread`, around `centre`. */
  floats(size: number, spread = 1, centre = 0): Float32Array {
    const values = new Float32Array(size);
    for (let i = 0; i < size; i++) values[i] = centre + spread * (2 * this.next() - 1);
    return values;
  }

  /** From 0 to `count - 1`. */
  integers(size: number, count: number): Int32Array {
    return Int32Array.from({ length: size }, () => Math.floor(this.next() * count));
  }
}

/** The hash of common/random.wgsl. */
export function scramble(input: number): number {
  let hash = Math.imul(input ^ (input >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

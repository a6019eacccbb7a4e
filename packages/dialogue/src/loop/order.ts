import { hash, Random } from '../random.js';

export interface BatchOrder<Item> {
  batchSize: number;
  seed: number;
  /** Puts items of like size in a batch, which saves padding. */
  sizeOf?: (item: Item) => number;
}

/** Enough for batches of like size, and few enough that a batch's members change between epochs. */
const BATCHES_SORTED_TOGETHER = 32;

/** Tells one run's examples from another's. */
export function fingerprint(json: unknown): number {
  return hash(JSON.stringify(json));
}

/** For a data set whose JSON could outgrow the longest string. */
export function fingerprintEach(items: readonly unknown[]): number {
  return items.reduce<number>((before, item) => fingerprint([before, item]), 0);
}

export function slices<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** Each epoch shows every item once. A batch depends on its index alone, which is what lets a run resume exactly. */
export function epochBatches<Item>(items: readonly Item[], order: BatchOrder<Item>): (index: number) => Item[] {
  const { batchSize, seed, sizeOf = () => 0 } = order;
  const perEpoch = Math.ceil(items.length / batchSize);
  let epoch = { number: -1, batches: [] as Item[][] };
  return (index) => {
    const number = Math.floor(index / perEpoch);
    if (epoch.number !== number) {
      const random = new Random(fingerprint(['epoch', seed, number]));
      const rounds = slices(random.shuffled(items), batchSize * BATCHES_SORTED_TOGETHER);
      const sorted = rounds.flatMap((round) => round.sort((a, b) => sizeOf(a) - sizeOf(b)));
      epoch = { number, batches: random.shuffled(slices(sorted, batchSize)) };
    }
    return epoch.batches[index % perEpoch];
  };
}

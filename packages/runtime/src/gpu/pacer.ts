import type { Work } from './work.js';

/** With two, the GPU starts on one slice while we hear that the other is done. */
const MOST_IN_FLIGHT = 2;
/** A pause of the page's makes one slice look slow and the next instant, so estimates move by at most this factor. */
const MOST_CHANGE = 2;

/**
 * Keeps the work that waits on the GPU short, so that the app's next frame is never far back in the queue.
 * It learns each pipeline's time per workgroup from how long its slices take.
 */
export class Pacer {
  private readonly msPerWorkgroup = new Map<number, number>();
  private readonly inFlight: Promise<void>[] = [];
  private lastDone = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly aheadMs: number,
  ) {}

  /** Set while the GPU has enough to do. */
  get busy(): Promise<void> | undefined {
    return this.inFlight.length >= MOST_IN_FLIGHT ? this.inFlight[0] : undefined;
  }

  /** How much of a slice the dispatch should take. One that has never been timed fills it. */
  shareOf(work: Work): number {
    return ((this.estimate(work) ?? Number.POSITIVE_INFINITY) * MOST_IN_FLIGHT) / this.aheadMs;
  }

  submitted(slice: Work[]): void {
    const start = performance.now();
    const done = (): void => {
      const now = performance.now();
      this.learn(slice, now - start, now - Math.max(start, this.lastDone));
      this.lastDone = now;
      this.inFlight.shift();
    };
    this.inFlight.push(this.device.queue.onSubmittedWorkDone().then(done, done));
  }

  private estimate({ cached, launch }: Work): number | undefined {
    const rate = this.msPerWorkgroup.get(cached.id);
    return rate === undefined ? undefined : rate * launch.workgroups;
  }

  private learn(slice: Work[], sinceSubmit: number, ms: number): void {
    // A first estimate errs on the slow side. Browsers round their clocks, and zero could never grow.
    const atMost = Math.max(sinceSubmit, 0.1);
    const expected = slice.reduce((total, work) => total + (this.estimate(work) ?? 0), 0);
    const correction = Math.min(Math.max(ms / expected, 1 / MOST_CHANGE), MOST_CHANGE);
    const rates = slice.map(({ cached: { id }, launch }): [number, number] => {
      const rate = this.msPerWorkgroup.get(id);
      return [id, rate === undefined ? atMost / launch.workgroups : rate * correction];
    });
    for (const [id, rate] of rates) this.msPerWorkgroup.set(id, rate);
  }
}

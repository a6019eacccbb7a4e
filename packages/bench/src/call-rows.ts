import { judgeValues } from '@deixis/kernels/testing';
import type { Runtime } from '@deixis/runtime';
import type { Job } from './options.js';
import { type Contender, type Row, race } from './rows.js';
import type { TypedShape } from './shapes.js';
import { type Peer, type Prepared, type Program, shapeWorkload, type Workload, workloads } from './workloads/index.js';
import { matmulWorkload } from './workloads/kernels.js';

export interface CallOptions {
  peers?: Peer[];
  /** Also runs the entries that are predicted to take too long. */
  full?: boolean;
}

const OURS = 'deixis';
/** Peers are held to agreeing, not to our own accuracy. */
const PEER_TOLERANCE = 1e-3;
/** A longer run is skipped by default, and a peer makes it only once. */
const LONGEST_RUN_MS = 15_000;
/** Less work than this is quick on anything. */
const SMALL_FLOPS = 1e9;

/** In flops. A tiled matmul takes as long for one row as for 32, which is 16 flops for each byte of weights. */
function costOf({ flops = 0, bytes = 0 }: Workload): number {
  return Math.max(flops, 16 * bytes);
}

/** The later loss shows whether the gradients and the update were right. */
async function twoSteps({ run }: Prepared): Promise<Float32Array> {
  return Float32Array.of(...(await run()), ...(await run()));
}

/** Races Deixis and the peers on one workload after another, and learns from each how long the next will take. */
export class CallRace {
  /** Each contender's best so far, in flops per ms. */
  private readonly rates = new Map<string, number>();
  /** Whether a workload has run that was large enough to give a fair rate. */
  private calibrated = false;

  constructor(
    private readonly rt: Runtime,
    private readonly options: CallOptions = {},
  ) {}

  async run(workload: Workload): Promise<Omit<Row, 'name'>> {
    const { flops, bytes } = workload;
    if (costOf(workload) > SMALL_FLOPS && !this.calibrated) await this.run(matmulWorkload(128, 768, 768));
    const entries = await race(this.contenders(workload), { countOn: this.rt.device });
    for (const { name, ms } of entries) {
      if (flops && ms) this.rates.set(name, Math.max(flops / ms.median, this.rates.get(name) ?? 0));
    }
    this.calibrated ||= (flops ?? 0) > SMALL_FLOPS / 10;
    return { kind: 'call', ...(flops && { flops }), ...(bytes && { bytes }), entries };
  }

  private predictedMs(name: string, workload: Workload): number {
    const cost = costOf(workload);
    return cost > SMALL_FLOPS ? cost / (this.rates.get(name) ?? Number.POSITIVE_INFINITY) : 0;
  }

  private reasonToSkip(name: string, workload: Workload): string | undefined {
    const ms = this.predictedMs(name, workload);
    if (this.options.full || ms <= LONGEST_RUN_MS) return undefined;
    return `about ${Math.round(ms / 1000)} s a run; --full runs it`;
  }

  private contenders(workload: Workload): Contender[] {
    // A model has no float64 reference: Deixis, which goes first, sets the result that the peers must agree with.
    let expected = workload.reference?.();
    let program: Program | undefined;
    const checked = (prepared: Prepared, tolerance?: number): Awaited<ReturnType<Contender['prepare']>> => ({
      dispose: prepared.dispose,
      async check() {
        const actual = await (workload.training ? twoSteps(prepared) : prepared.run());
        expected ??= actual.map((value) => (Number.isFinite(value) ? value : 0));
        return judgeValues('the result', actual, expected, tolerance);
      },
      async run(times) {
        for (let call = 0; call < times; call++) await prepared.run();
      },
    });
    const ours: Contender = {
      name: OURS,
      ours: true,
      skipped: this.reasonToSkip(OURS, workload),
      prepare: async () => checked(workload.deixis(this.rt)),
    };
    const alternatives = Object.entries(workload.alternatives ?? {}).map(
      ([name, prepare]): Contender => ({ name, ours: false, prepare: async () => checked(prepare(this.rt)) }),
    );
    const { needs, program: describe } = workload;
    if (!describe) return [ours, ...alternatives];
    const peers = (this.options.peers ?? []).filter(({ trains }) => trains || !workload.training);
    return [
      ours,
      ...alternatives,
      ...peers.map(({ name, lacks, prepare }): Contender => {
        const once = !workload.training && this.predictedMs(name, workload) > LONGEST_RUN_MS;
        return {
          name,
          ours: false,
          skipped:
            (needs && lacks?.[needs]) ??
            this.reasonToSkip(name, workload) ??
            (ours.skipped && "it has no result of Deixis's to agree with"),
          onceAboveMs: once ? LONGEST_RUN_MS : undefined,
          async prepare() {
            program ??= describe();
            return checked(await prepare(program, { once }), PEER_TOLERANCE);
          },
        };
      }),
    ];
  }
}

export const workloadNames = Object.keys(workloads);

/** Deixis's side of a call row, for tuning and profiling. */
export async function prepareWorkload(rt: Runtime, name: string): Promise<Prepared> {
  if (!workloadNames.includes(name)) throw new Error(`No workload is named "${name}".`);
  return workloads[name]().deixis(rt);
}

/** The call row for a shape that the user typed, if the peers can run it. */
export function shapeCallJob(rt: Runtime, shape: TypedShape, options: CallOptions): Job<Row> | undefined {
  const make = shapeWorkload(shape);
  return make && callJob(new CallRace(rt, options), `${shape.kernel} ${shape.name} call`, make);
}

function callJob(calls: CallRace, name: string, make: () => Workload): Job<Row> {
  return { name, run: async () => ({ name, ...(await calls.run(make())) }) };
}

export function callJobs(rt: Runtime, options: CallOptions = {}): Job<Row>[] {
  const calls = new CallRace(rt, options);
  return Object.entries(workloads).map(([name, make]) => callJob(calls, name, make));
}

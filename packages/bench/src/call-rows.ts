import { judgeValues, matmulReference } from '@deixis/kernels/testing';
import { BertModel, Weights } from '@deixis/models';
import { matmul, type Runtime } from '@deixis/runtime';
import type { Job } from './options.js';
import { type Contender, type Row, race } from './rows.js';
import { flopsOf, type Peer, type Prepared, type Workload, workloads } from './workloads/index.js';

/** Peers are held to agreeing, not to our own accuracy. */
const PEER_TOLERANCE = 1e-3;

function deixisOn(rt: Runtime): Peer {
  return {
    name: 'deixis',
    async matmul({ m, k, n, a, b }) {
      const [left, right] = [rt.tensor(a, [m, k]), rt.tensor(b, [k, n])];
      return {
        run: () => rt.scope(() => matmul(left, right).read()),
        dispose: () => [left.dispose(), right.dispose()],
      };
    },
    async bert({ config, inputIds, weights }) {
      const tensors = new Map([...weights].map(([name, { data, shape }]) => [name, rt.parameter(data, shape)]));
      const model = new BertModel(Weights.from(tensors), config, { pooler: false });
      const forward = (): Promise<Float32Array> =>
        model
          .forward({ inputIds: rt.tensor(inputIds, [1, inputIds.length]) })
          .lastHiddenState.read() as Promise<Float32Array>;
      return { run: () => rt.scope(forward), dispose: () => model.dispose() };
    },
  };
}

async function racePeers(rt: Runtime, workload: Workload, peers: Peer[]): Promise<Omit<Row, 'name'>> {
  // A model has no float64 reference: Deixis, which goes first, sets the result that the peers must agree with.
  let expected: ArrayLike<number> | undefined =
    workload.kind === 'matmul' ? matmulReference(workload, { a: workload.a, b: workload.b }).out : undefined;
  const contenders = [deixisOn(rt), ...peers]
    .filter((peer) => peer[workload.kind])
    .map(
      (peer, i): Contender => ({
        name: peer.name,
        ours: i === 0,
        async prepare() {
          const { run, dispose } = await (peer[workload.kind] as (workload: Workload) => Promise<Prepared>)(workload);
          return {
            dispose,
            async check() {
              const actual = await run();
              expected ??= actual.map((value) => (Number.isFinite(value) ? value : 0));
              return judgeValues('the result', actual, expected, i === 0 ? undefined : PEER_TOLERANCE);
            },
            async run(times) {
              for (let call = 0; call < times; call++) await run();
            },
          };
        },
      }),
    );
  return { kind: 'call', flops: flopsOf(workload), entries: await race(contenders, { countOn: rt.device }) };
}

export interface CallOptions {
  peers?: Peer[];
  /** Also runs the entries that are predicted to take too long. */
  full?: boolean;
}

export const workloadNames = Object.keys(workloads);

/** Deixis's side of a call row, for tuning and profiling. */
export function prepareWorkload(rt: Runtime, name: string): Promise<Prepared> {
  const workload = workloads[name]();
  return (deixisOn(rt)[workload.kind] as (workload: Workload) => Promise<Prepared>)(workload);
}

export function callJobs(rt: Runtime, { peers = [] }: CallOptions = {}): Job<Row>[] {
  return Object.entries(workloads).map(([name, make]) => ({
    name,
    run: async () => ({ name, ...(await racePeers(rt, make(), peers)) }),
  }));
}

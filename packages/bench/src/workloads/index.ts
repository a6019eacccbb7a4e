import { Random } from '@deixis/kernels/testing';
import { BertModel, randomArrays } from '@deixis/models';

export interface MatmulWorkload {
  kind: 'matmul';
  m: number;
  k: number;
  n: number;
  a: Float32Array;
  b: Float32Array;
}

/** The sizes of a BERT, under the names of config.json. */
export type BertSizes = Record<
  'hidden_size' | 'num_hidden_layers' | 'num_attention_heads' | 'intermediate_size',
  number
>;

/** One sequence with no padding, from token ids to the last hidden state. */
export interface BertWorkload {
  kind: 'bert';
  config: BertSizes;
  inputIds: Int32Array;
  weights: Map<string, { shape: readonly number[]; data: Float32Array }>;
}

export type Workload = MatmulWorkload | BertWorkload;

/** A workload with its weights, or its operands, already on the GPU. */
export interface Prepared {
  /** One call, up to its result on the CPU. */
  run(): Promise<Float32Array>;
  dispose(): unknown;
}

/** A library that runs workloads: Deixis itself, or a rival. */
export interface Peer {
  name: string;
  matmul?(workload: MatmulWorkload): Promise<Prepared>;
  bert?(workload: BertWorkload): Promise<Prepared>;
}

function matmulOf(m: number, k: number, n: number): MatmulWorkload {
  const random = new Random(1);
  return { kind: 'matmul', m, k, n, a: random.floats(m * k), b: random.floats(k * n) };
}

function bertOf(config: BertSizes, tokens: number): BertWorkload {
  const weights = randomArrays((source) => new BertModel(source, config, { pooler: false }), { seed: 1 });
  return { kind: 'bert', config, inputIds: new Random(1).integers(tokens, 30_000), weights };
}

export function flopsOf(workload: Workload): number {
  if (workload.kind === 'matmul') return 2 * workload.m * workload.k * workload.n;
  const { hidden_size: hidden, intermediate_size: intermediate, num_hidden_layers: layers } = workload.config;
  const tokens = workload.inputIds.length;
  return 2 * layers * tokens * hidden * (4 * hidden + 2 * intermediate + 2 * tokens);
}

const BERT_BASE = { hidden_size: 768, num_hidden_layers: 12, num_attention_heads: 12, intermediate_size: 3072 };
const MINILM = { hidden_size: 384, num_hidden_layers: 6, num_attention_heads: 12, intermediate_size: 1536 };

/** All weights are seeded and random, so nothing is downloaded. */
export const workloads: Record<string, () => Workload> = {
  'matmul 128x768x768 call': () => matmulOf(128, 768, 768),
  'minilm 1x32 call': () => bertOf(MINILM, 32),
  'bert-base 1x32 call': () => bertOf(BERT_BASE, 32),
};

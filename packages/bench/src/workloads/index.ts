import { type BertSizes, bertWorkload, trainingWorkload } from './bert.js';
import { decodeWorkload, prefillWorkload } from './gpt2.js';
import { attentionWorkload, layerNormWorkload, matmulWorkload } from './kernels.js';
import { lxmertWorkload } from './lxmert.js';
import type { Workload } from './workload.js';

export type { Peer, Prepared, Program, Workload } from './workload.js';

const BASE = { vocab_size: 30_522, hidden_size: 768, num_attention_heads: 12, intermediate_size: 3072 };
const BERT_BASE = { ...BASE, num_hidden_layers: 12 };
const MINILM = { ...BASE, hidden_size: 384, intermediate_size: 1536, num_hidden_layers: 6 };
const LXMERT = { ...BASE, l_layers: 9, r_layers: 5, x_layers: 5, visual_feat_dim: 2048 };
const GPT2 = { vocab_size: 50_257, n_embd: 768, n_head: 12, n_layer: 12 };
const BERT_MINI: BertSizes = {
  vocab_size: 8192,
  hidden_size: 256,
  num_attention_heads: 4,
  intermediate_size: 1024,
  num_hidden_layers: 4,
};

/** Inputs and weights are seeded and random, so nothing is downloaded. */
export const workloads: Record<string, () => Workload> = {
  'matmul 128x768x768 call': () => matmulWorkload(128, 768, 768),
  'matmul 16x384x1536 call': () => matmulWorkload(16, 384, 1536),
  'matmul 128x768x3072 call': () => matmulWorkload(128, 768, 3072),
  'matmul 1x768x3072 call': () => matmulWorkload(1, 768, 3072),
  'layerNorm 128x384 call': () => layerNormWorkload(128, 384),
  'layerNorm 1024x768 call': () => layerNormWorkload(1024, 768),
  'attention 1x12x128x128x64 call': () => attentionWorkload(1, 12, 128, 128, 64),
  'attention 1x12x512x512x32 call': () => attentionWorkload(1, 12, 512, 512, 32),
  'minilm 1x16 call': () => bertWorkload(MINILM, 1, 16),
  'minilm 1x128 call': () => bertWorkload(MINILM, 1, 128),
  'minilm 1x512 call': () => bertWorkload(MINILM, 1, 512),
  'minilm 8x128 call': () => bertWorkload(MINILM, 8, 128),
  'bert-base 1x16 call': () => bertWorkload(BERT_BASE, 1, 16),
  'bert-base 1x32 call': () => bertWorkload(BERT_BASE, 1, 32),
  'bert-base 1x128 call': () => bertWorkload(BERT_BASE, 1, 128),
  'bert-base 1x512 call': () => bertWorkload(BERT_BASE, 1, 512),
  'bert-base 8x128 call': () => bertWorkload(BERT_BASE, 8, 128),
  'lxmert 20+36 call': () => lxmertWorkload(LXMERT, 20, 36),
  'gpt2 prefill 64 call': () => prefillWorkload(GPT2, 64),
  'gpt2 decode 128+1 call': () => decodeWorkload(GPT2, 128),
  'training 8x32 call': () => trainingWorkload(BERT_MINI, 8, 32),
};

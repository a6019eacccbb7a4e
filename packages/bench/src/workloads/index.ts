import type { TypedShape } from '../shapes.js';
import { type BertSizes, bertWorkload, trainingWorkload } from './bert.js';
import { deformableWorkload } from './deformable.js';
import { detrWorkload } from './detr.js';
import { decodeWorkload, prefillWorkload } from './gpt2.js';
import { attentionWorkload, layerNormWorkload, matmulWorkload } from './kernels.js';
import { lxmertWorkload } from './lxmert.js';
import { owlViTWorkload } from './owl-vit.js';
import { resNetWorkload } from './resnet.js';
import { type ConvShape, convWorkload, nmsWorkload, roiAlignWorkload } from './vision-kernels.js';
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
const RESNET_50 = { embedding_size: 64, depths: [3, 4, 6, 3], hidden_sizes: [256, 512, 1024, 2048] };
const DETR = { backbone: RESNET_50, width: 256, heads: 8, inner: 2048, layers: 6, queries: 100, labels: 91 };
const OWL_VIT = {
  vision: { hidden_size: 768, intermediate_size: 3072, num_attention_heads: 12, num_hidden_layers: 12, patch_size: 32 },
  text: {
    hidden_size: 512,
    intermediate_size: 2048,
    num_attention_heads: 8,
    num_hidden_layers: 12,
    vocab_size: 49_408,
  },
};

/** One of ResNet's convolutions, with its batch norm folded in and its ReLU. */
function resNetConv(side: number, channels: number, filters: number, window: number, stride = 1): Workload {
  const sizes = { batch: 1, height: side, width: side, channels, filters };
  const [kernel, strides, padding] = [window, stride, window >> 1].map((each) => [each, each] as const);
  return convWorkload({ ...sizes, kernel, stride: strides, padding, bias: true, activation: 'relu' });
}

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
  'conv2d 1x224x224x3x64x7 stride=2 call': () => resNetConv(224, 3, 64, 7, 2),
  'conv2d 1x56x56x64x256x1 call': () => resNetConv(56, 64, 256, 1),
  'conv2d 1x28x28x128x128x3 call': () => resNetConv(28, 128, 128, 3),
  'conv2d 1x14x14x256x256x3 call': () => resNetConv(14, 256, 256, 3),
  'roiAlign 128x50x84x256x7 call': () => roiAlignWorkload(128, [50, 84, 256], 7),
  'nms 300 of 2000 call': () => nmsWorkload(2000, 300),
  'deformableAttention 1700x8x32 call': () => deformableWorkload(32, 40),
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
  'resnet-50 224x224 call': () => resNetWorkload(RESNET_50, 224),
  'detr 224x224 call': () => detrWorkload(DETR, 224, 224),
  'detr 800x1333 call': () => detrWorkload(DETR, 800, 1333),
  'owl-vit 224x224+16 call': () => owlViTWorkload(OWL_VIT, 224, 16),
  'owl-vit 768x768+16 call': () => owlViTWorkload(OWL_VIT, 768, 16),
};

const bySizes: Record<string, (...sizes: number[]) => Workload> = {
  matmul: matmulWorkload,
  layerNorm: layerNormWorkload,
  attention: attentionWorkload,
};

export const PEER_SHAPES =
  'matmul, layerNorm and attention with no options, and conv2d with stride, padding, bias and activation=relu';

/** The workload for a shape that the user typed, if it is one of `PEER_SHAPES`. */
export function shapeWorkload({ kernel, name, problem }: TypedShape): (() => Workload) | undefined {
  if (kernel === 'conv2d' && /^[\dx]+( (stride=\d+|padding=\d+|bias|activation=relu))*$/.test(name))
    return () => convWorkload(problem as unknown as ConvShape);
  if (!Object.hasOwn(bySizes, kernel) || !/^[\dx]+$/.test(name)) return undefined;
  return () => bySizes[kernel](...name.split('x').map(Number));
}

import { judgeValues } from '@deixis/kernels/testing';
import * as deixis from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import { upload } from './arrays.js';
import { bertWorkload } from './bert.js';
import { deformableWorkload } from './deformable.js';
import { detrWorkload } from './detr.js';
import { decodeWorkload, prefillWorkload } from './gpt2.js';
import { lxmertWorkload } from './lxmert.js';
import { owlViTWorkload } from './owl-vit.js';
import { backboneFlops, resNetWorkload } from './resnet.js';

const rt = await deixis.createRuntime();
afterAll(() => rt.destroy());

const activations = {
  ...deixis,
  elu: (x) => deixis.add(deixis.relu(x), deixis.sub(deixis.exp(deixis.minimum(x, 0)), 1)),
  'quick-gelu': (x) => deixis.mul(x, deixis.sigmoid(deixis.mul(x, 1.702))),
};

/** Stands in for a peer, to hold the peers' descriptions of the models to the models themselves. */
const ops = {
  ...deixis,
  dense: (x, weight, bias, activation) => deixis.matmul(x, weight, { bias, activation }),
  activate: (x, activation) => activations[activation](x),
  mean: (x, dim) => deixis.mean(x, { dim, keepdim: true }),
  maxPool: (x) => deixis.maxPool2d(x, { kernelSize: 3, stride: 2, padding: 1 }),
  tokens: (x) => deixis.reshape(x, [x.shape[0], -1, x.shape[3]]),
  gelu: (x, approximate) => deixis.gelu(x, { approximate }),
  attention(q, k, v, { past, ...options }) {
    const [keys, values] = [k, v].map((x, i) => (past ? deixis.cat([past[i], x], { dim: 1 }) : x));
    return deixis.attention(q, keys, values, options);
  },
  scale: deixis.mul,
  split: (x, parts) =>
    [...Array(parts).keys()].map((i) => deixis.narrow(x, 2, (i * x.shape[2]) / parts, x.shape[2] / parts)),
  concat: (parts, dim) => deixis.cat(parts, { dim }),
};

const encoder = { vocab_size: 40, hidden_size: 16, num_attention_heads: 2, intermediate_size: 32 };
const gpt2 = { vocab_size: 40, n_embd: 16, n_head: 2, n_layer: 2 };
const backbone = { embedding_size: 16, depths: [2, 1], hidden_sizes: [16, 32] };
const tower = { ...encoder, num_hidden_layers: 2, patch_size: 4 };

test.each(
  Object.entries({
    BERT: bertWorkload({ ...encoder, num_hidden_layers: 2 }, 2, 3),
    LXMERT: lxmertWorkload({ ...encoder, l_layers: 1, r_layers: 1, x_layers: 2, visual_feat_dim: 8 }, 3, 5),
    'GPT-2 prefill': prefillWorkload(gpt2, 5),
    'GPT-2 decoding': decodeWorkload(gpt2, 5),
    ResNet: resNetWorkload(backbone, 12),
    DETR: detrWorkload({ backbone, width: 16, heads: 2, inner: 32, layers: 2, queries: 3, labels: 3 }, 12, 20),
    'OWL-ViT': owlViTWorkload({ vision: tower, text: tower }, 8, 3),
  }),
)('the peers are given the same %s, and a warm run repeats the first', async (_, workload) => {
  const { liveBytes } = rt.stats();
  const { weights, inputs, forward } = workload.program();
  const expected = await rt.scope(() => forward(ops, upload(rt, { ...weights, ...inputs })).read());
  const { run, dispose } = workload.deixis(rt);
  const first = await run();
  expect(judgeValues('the result', first, expected).fault).toBeUndefined();
  expect(await run()).toEqual(first);
  dispose();
  expect(rt.stats().liveBytes).toBe(liveBytes);
});

test('deformable attention agrees with its composition from grid sampling', async () => {
  const { reference, deixis: fused, alternatives } = deformableWorkload(3, 5);
  for (const prepare of [fused, ...Object.values(alternatives)]) {
    const { run, dispose } = prepare(rt);
    expect(judgeValues('the result', await run().finally(dispose), reference()).fault).toBeUndefined();
  }
});

test("ResNet-50's work is torchvision's 4.09 billion multiply-adds", () => {
  const sizes = { embedding_size: 64, depths: [3, 4, 6, 3], hidden_sizes: [256, 512, 1024, 2048] };
  expect(backboneFlops(sizes, 224, 224) / 2e9).toBeCloseTo(4.09, 2);
});

import { judgeValues } from '@deixis/kernels/testing';
import * as deixis from '@deixis/runtime';
import { afterAll, expect, test } from 'vitest';
import { upload } from './arrays.js';
import { bertWorkload } from './bert.js';
import { decodeWorkload, prefillWorkload } from './gpt2.js';
import { lxmertWorkload } from './lxmert.js';

const rt = await deixis.createRuntime();
afterAll(() => rt.destroy());

/** Stands in for a peer, to hold the peers' descriptions of the models to the models themselves. */
const ops = {
  ...deixis,
  dense: (x, weight, bias) => deixis.matmul(x, weight, { bias }),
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

test.each(
  Object.entries({
    BERT: bertWorkload({ ...encoder, num_hidden_layers: 2 }, 2, 3),
    LXMERT: lxmertWorkload({ ...encoder, l_layers: 1, r_layers: 1, x_layers: 2, visual_feat_dim: 8 }, 3, 5),
    'GPT-2 prefill': prefillWorkload(gpt2, 5),
    'GPT-2 decoding': decodeWorkload(gpt2, 5),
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

import { defaultDevice, init, jit, lax, nn, numpy as np, tree, valueAndGrad } from '@jax-js/jax';
import {
  type AdamWSettings,
  mapValues,
  type Ops,
  type Peer,
  type Prepared,
  type Program,
  permuted,
  type Values,
} from '../workloads/workload.js';

type Arrays = Record<string, np.Array>;

function finish(product: np.Array, bias?: np.Array, activation?: 'relu'): np.Array {
  const sum = bias ? product.add(bias) : product;
  return activation ? nn.relu(sum) : sum;
}

// An operation consumes its operands, hence each `.ref`. They all run under `jit`, where a spare reference holds no memory.
const ops: Ops<np.Array> = {
  dense: (x, weight, bias, activation) => finish(np.dot(x.ref, weight.ref), bias?.ref, activation),
  activate: (x, activation) =>
    activation === 'quick-gelu' ? x.ref.mul(nn.sigmoid(x.ref.mul(1.702))) : nn[activation](x.ref),
  gelu: (x, approximate) => nn.gelu(x.ref, { approximate: approximate === 'tanh' }),
  layerNorm: (x, { weight, bias, eps, residual }) =>
    nn
      .standardize(residual ? ops.add(x, residual) : x.ref, -1, { epsilon: eps })
      .mul(weight.ref)
      .add(bias.ref),
  attention(q, k, v, { heads, causal, past }) {
    const byHead = (x: np.Array): np.Array => x.ref.reshape([x.shape[0], x.shape[1], heads, -1]);
    const [keys, values] = [k, v].map((x, i) => byHead(past ? ops.concat([past[i], x], 1) : x));
    return nn.dotProductAttention(byHead(q), keys, values, { isCausal: causal }).reshape(q.shape);
  },
  embedding: (ids, table) => np.take(table.ref, ids.ref, 0),
  add: (a, b) => a.ref.add(b.ref),
  mul: (a, b) => a.ref.mul(b.ref),
  mean: (x, axis) => np.mean(x.ref, axis, { keepdims: true }),
  normalize: (x) => x.ref.div(np.sqrt(np.sum(np.square(x.ref), -1, { keepdims: true }))),
  scale: (x, factor) => x.ref.mul(factor),
  narrow: (x, axis, start, length) => x.ref.slice(...Array(axis).fill([]), [start, start + length]),
  split: (x, parts) => np.split(x.ref, parts, -1),
  concat: (parts, axis) => np.concatenate(tree.ref(parts), axis),
  conv2d(map, filter, { bias, stride, padding, activation }) {
    const product = lax.conv(map.ref, filter.ref, [stride, stride], Array(2).fill([padding, padding]));
    return finish(product, bias?.ref.reshape([-1, 1, 1]), activation);
  },
  maxPool: (map) => lax.reduceWindow(np.pad(map.ref, { 2: [1, 1], 3: [1, 1] }), np.max, [3, 3], [2, 2]),
  tokens: (map) => map.ref.transpose([0, 2, 3, 1]).reshape([map.shape[0], -1, map.shape[1]]),
};

function upload({ data, shape }: Values): np.Array {
  const dtype = data instanceof Int32Array ? np.int32 : np.float32;
  return np.array(data as Float32Array<ArrayBuffer>, { shape: [...shape], dtype });
}

function inference({ weights, inputs, forward }: Program): Prepared {
  // Its convolution takes NCHW.
  const arranged = mapValues(inputs, (input) => (input.shape.length === 4 ? permuted(input, [0, 3, 1, 2]) : input));
  const tensors = mapValues({ ...weights, ...arranged }, upload);
  const compiled = jit((traced: Arrays) => forward(ops, traced));
  return {
    run: () => compiled(tree.ref(tensors)).data() as Promise<Float32Array>,
    dispose: () => [tree.dispose(tensors), compiled.dispose()],
  };
}

/** The gradients and the update are compiled together. */
function training(program: Program, { lr, betas, eps, weightDecay }: AdamWSettings): Prepared {
  type State = Record<'weights' | 'means' | 'variances', Arrays>;
  function loss(weights: Arrays, inputs: Arrays): np.Array {
    const logits = program.forward(ops, { ...weights, ...inputs });
    const wanted = nn.oneHot(inputs.labels.ref, logits.shape[2]);
    return nn.logSoftmax(logits).mul(wanted).sum(-1).mean().neg();
  }
  const step = jit((state: State, inputs: Arrays, meanScale: np.Array, varianceScale: np.Array): [np.Array, State] => {
    const [value, gradients] = valueAndGrad(loss)(tree.ref(state.weights), inputs);
    const decayed = (old: np.Array, fresh: np.Array, beta: number): np.Array => old.mul(beta).add(fresh.mul(1 - beta));
    const means = mapValues(state.means, (mean, name) => decayed(mean, gradients[name].ref, betas[0]));
    const variances = mapValues(state.variances, (old, name) => decayed(old, np.square(gradients[name]), betas[1]));
    const weights = mapValues(state.weights, (weight, name) => {
      const spread = np.sqrt(variances[name].ref.mul(varianceScale.ref)).add(eps);
      return weight.mul(1 - lr * weightDecay).sub(means[name].ref.mul(meanScale.ref).div(spread));
    });
    return [value, { weights, means, variances }];
  });

  const inputs = mapValues(program.inputs, upload);
  const zeros = (): Arrays =>
    mapValues(program.weights, ({ shape, data }) => upload({ shape, data: new Float32Array(data.length) }));
  let state: State = { weights: mapValues(program.weights, upload), means: zeros(), variances: zeros() };
  let steps = 0;
  return {
    run() {
      steps++;
      const [first, second] = betas.map((beta) => 1 / (1 - beta ** steps));
      const scalar = (value: number): np.Array => upload({ shape: [], data: Float32Array.of(value) });
      const [value, next] = step(state, tree.ref(inputs), scalar(lr * first), scalar(second));
      state = next;
      return value.data() as Promise<Float32Array>;
    },
    dispose: () => [tree.dispose([state, inputs]), step.dispose()],
  };
}

export const jaxJs: Peer = {
  name: 'jax-js',
  trains: true,
  lacks: { roiAlign: 'it has no RoIAlign', nms: 'it has no NMS' },
  async prepare(program) {
    if (!(await init('webgpu')).includes('webgpu')) throw new Error('jax-js found no WebGPU');
    defaultDevice('webgpu');
    return program.training ? training(program, program.training) : inference(program);
  },
};

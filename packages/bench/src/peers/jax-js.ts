import { defaultDevice, init, jit, nn, numpy as np, tree, valueAndGrad } from '@jax-js/jax';
import {
  type AdamWSettings,
  mapValues,
  type Ops,
  type Peer,
  type Prepared,
  type Program,
  type Values,
} from '../workloads/workload.js';

type Arrays = Record<string, np.Array>;

// An operation consumes its operands, hence each `.ref`. They all run under `jit`, where a spare reference holds no memory.
const ops: Ops<np.Array> = {
  dense(x, weight, bias) {
    const product = np.dot(x.ref, weight.ref);
    return bias ? product.add(bias.ref) : product;
  },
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
  scale: (x, factor) => x.ref.mul(factor),
  narrow: (x, axis, start, length) => x.ref.slice(...Array(axis).fill([]), [start, start + length]),
  split: (x, parts) => np.split(x.ref, parts, -1),
  concat: (parts, axis) => np.concatenate(tree.ref(parts), axis),
};

function upload({ data, shape }: Values): np.Array {
  const dtype = data instanceof Int32Array ? np.int32 : np.float32;
  return np.array(data as Float32Array<ArrayBuffer>, { shape: [...shape], dtype });
}

function inference({ weights, inputs, forward }: Program): Prepared {
  const tensors = mapValues({ ...weights, ...inputs }, upload);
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
  async prepare(program) {
    if (!(await init('webgpu')).includes('webgpu')) throw new Error('jax-js found no WebGPU');
    defaultDevice('webgpu');
    return program.training ? training(program, program.training) : inference(program);
  },
};

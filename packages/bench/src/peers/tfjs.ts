import { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-core/dist/register_all_gradients.js';
import {
  type AdamWSettings,
  causalMask,
  mapValues,
  type Ops,
  type Peer,
  type Program,
  permuted,
} from '../workloads/workload.js';

type Tensors = Record<string, tf.Tensor>;

const ACTIVATIONS = {
  relu: tf.relu,
  sigmoid: tf.sigmoid,
  elu: tf.elu,
  'quick-gelu': (x: tf.Tensor): tf.Tensor => tf.mul(x, tf.sigmoid(tf.mul(x, 1.702))),
};

const ops: Ops<tf.Tensor> = {
  dense(x, weight, bias, activation) {
    const rows = tf.reshape(x, [-1, weight.shape[0]]);
    return tf.reshape(tf.fused.matMul({ a: rows, b: weight, bias, activation }), [...x.shape.slice(0, -1), -1]);
  },
  activate: (x, activation) => ACTIVATIONS[activation](x),
  gelu(x, approximate) {
    const cubic = (): tf.Tensor => tf.mul(x, tf.add(tf.mul(tf.square(x), 0.044715), 1));
    const gate =
      approximate === 'tanh' ? tf.tanh(tf.mul(cubic(), Math.sqrt(2 / Math.PI))) : tf.erf(tf.mul(x, Math.SQRT1_2));
    return tf.mul(tf.mul(x, 0.5), tf.add(gate, 1));
  },
  layerNorm(x, { weight, bias, eps, residual }) {
    const sum = residual ? tf.add(x, residual) : x;
    const centred = tf.sub(sum, tf.mean(sum, -1, true));
    const scale = tf.rsqrt(tf.add(tf.mean(tf.square(centred), -1, true), eps));
    return tf.add(tf.mul(tf.mul(centred, scale), weight), bias);
  },
  attention(q, k, v, { heads, causal, past }) {
    const [batch, length, width] = q.shape;
    const swap = (x: tf.Tensor): tf.Tensor => tf.transpose(x, [0, 2, 1, 3]);
    const byHead = (x: tf.Tensor): tf.Tensor => swap(tf.reshape(x, [batch, -1, heads, width / heads]));
    const [keys, values] = [k, v].map((x, i) => byHead(past ? tf.concat([past[i], x], 1) : x));
    const scores = tf.matMul(byHead(tf.mul(q, (width / heads) ** -0.5)), keys, false, true);
    const visible = causal
      ? tf.add(
          scores,
          kept(`mask ${length}`, () => tf.tensor(causalMask(length).data, [length, length])),
        )
      : scores;
    return tf.reshape(swap(tf.matMul(tf.softmax(visible), values)), q.shape);
  },
  embedding: (ids, table) => tf.reshape(tf.gather(table, tf.reshape(ids, [-1])), [...ids.shape, -1]),
  add: (a, b) => tf.add(a, b),
  mul: (a, b) => tf.mul(a, b),
  mean: (x, axis) => tf.mean(x, axis, true),
  normalize: (x) => tf.mul(x, tf.rsqrt(tf.sum(tf.square(x), -1, true))),
  scale: (x, factor) => tf.mul(x, factor),
  narrow: (x, axis, start, length) => tf.slice(x, [...Array(axis).fill(0), start], [...Array(axis).fill(-1), length]),
  split: (x, parts) => tf.split(x, parts, -1),
  concat: (parts, axis) => tf.concat(parts, axis),
  conv2d: (map, filter, { bias, stride: strides, padding: pad, activation }) =>
    tf.fused.conv2d({ x: map as tf.Tensor4D, filter: filter as tf.Tensor4D, strides, pad, bias, activation }),
  maxPool: (map) => tf.maxPool(map as tf.Tensor4D, 3, 2, 1, 'floor'),
  tokens: (map) => tf.reshape(map, [map.shape[0], -1, map.shape[3] as number]),
  /** Its crop has a sample on each edge, so the boxes shrink to RoIAlign's first and last samples. */
  roiAlign(map, boxes, { outputSize, spatialScale, samplingRatio }) {
    const [, height, width] = map.shape;
    const samples = outputSize * samplingRatio;
    const [near, far] = [1 - 0.5 / samples, 0.5 / samples].map((share) => share * spatialScale);
    const [x, y] = [1 / (width - 1), 1 / (height - 1)];
    const mix = [0, near * x, 0, far * x, near * y, 0, far * y, 0, 0, far * x, 0, near * x, far * y, 0, near * y, 0];
    const bias = kept(`offsets ${[x, y]}`, () => tf.tensor([y, x, y, x].map((step) => -step / 2)));
    const windows = tf.fused.matMul({ a: boxes, b: kept(`mix ${mix}`, () => tf.tensor(mix, [4, 4])), bias });
    const images = kept(`images ${boxes.shape}`, () => tf.zeros([boxes.shape[0]], 'int32'));
    const crops = tf.image.cropAndResize(map as tf.Tensor4D, windows as tf.Tensor2D, images as tf.Tensor1D, [
      samples,
      samples,
    ]);
    return tf.avgPool(crops, samplingRatio, samplingRatio, 'valid');
  },
};

const constants = new Map<string, tf.Tensor>();

/** Made once and kept, as a model would keep it. */
function kept(name: string, make: () => tf.Tensor): tf.Tensor {
  const constant = constants.get(name) ?? tf.keep(make());
  constants.set(name, constant);
  return constant;
}

/** tfjs has Adam only, so the decay is a step of its own. */
function trainingStep(
  { forward }: Program,
  weights: Tensors,
  inputs: Tensors,
  { lr, betas, eps, weightDecay }: AdamWSettings,
): { call(): tf.Tensor; dispose(): void } {
  const variables = mapValues(weights, (weight) => tf.variable(weight));
  const list = Object.values(variables);
  const adam = tf.train.adam(lr, betas[0], betas[1], eps);
  function loss(): tf.Scalar {
    const logits = forward(ops, { ...variables, ...inputs });
    return tf.losses.softmaxCrossEntropy(tf.oneHot(inputs.labels, logits.shape[2] ?? 0), logits);
  }
  return {
    call() {
      const { value, grads } = adam.computeGradients(loss, list);
      for (const variable of list) variable.assign(tf.mul(variable, 1 - lr * weightDecay));
      adam.applyGradients(Object.entries(grads).map(([name, tensor]) => ({ name, tensor })));
      return value;
    },
    dispose: () => [adam.dispose(), tf.dispose(list)],
  };
}

export const tfjs: Peer = {
  name: 'tfjs',
  trains: true,
  lacks: { nms: 'it has no NMS on WebGPU, and runs one in JavaScript' },
  async prepare(program) {
    tf.enableProdMode();
    await tf.setBackend('webgpu');
    const backend = tf.backend();
    if (!(backend instanceof WebGPUBackend)) throw new Error('tfjs found no WebGPU');
    const arranged = mapValues(program.weights, (each) =>
      each.shape.length === 4 ? permuted(each, [2, 3, 1, 0]) : each,
    );
    const [weights, inputs] = [arranged, program.inputs].map((arrays) =>
      mapValues(arrays, ({ data, shape }) => tf.tensor(data, [...shape])),
    );
    const step = program.training && trainingStep(program, weights, inputs, program.training);
    const tensors = { ...weights, ...inputs };
    return {
      run() {
        const result = tf.tidy(() => (step ? step.call() : program.forward(ops, tensors)));
        return (result.data() as Promise<Float32Array>).finally(() => result.dispose());
      },
      dispose: () => [step?.dispose(), tf.dispose(tensors)],
    };
  },
};

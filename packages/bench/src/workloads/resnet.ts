import { ResNetForImageClassification, type Weights } from '@deixis/models';
import { replay, type Tensor } from '@deixis/runtime';
import { floats, inPeerLayout, prepared, randomWeights, upload, uploadWeights } from './arrays.js';
import type { Ops, Values, Workload } from './workload.js';

/** A ResNet of bottleneck blocks, under the names of config.json. */
export type ResNetSizes = { embedding_size: number; depths: number[]; hidden_sizes: number[] };

const BATCH_NORM_EPS = 1e-5;
const LABELS = 1000;

/** Folds each batch norm into its convolution's weight and bias, as an exporter does. */
export function withNormsFolded(weights: Record<string, Values>): Record<string, Values> {
  const folded: Record<string, Values> = {};
  for (const [name, values] of Object.entries(weights)) {
    const [, layer] = /^(.*)\.convolution\.weight$/.exec(name) ?? [];
    if (!layer) {
      if (!name.includes('.normalization.')) folded[name] = values;
      continue;
    }
    const norm = (part: string): Values['data'] => weights[`${layer}.normalization.${part}`].data;
    const [mean, variance, bias] = [norm('running_mean'), norm('running_var'), norm('bias')];
    const scale = norm('weight').map((gain, i) => gain / Math.sqrt(variance[i] + BATCH_NORM_EPS));
    const perFilter = values.data.length / scale.length;
    folded[`${layer}.weight`] = {
      ...values,
      data: values.data.map((value, i) => value * scale[Math.floor(i / perFilter)]),
    };
    folded[`${layer}.bias`] = { shape: [scale.length], data: scale.map((gain, i) => bias[i] - mean[i] * gain) };
  }
  return folded;
}

/** The last map as tokens, in a peer's operations. */
export function backbone<T>(ops: Ops<T>, tensors: Record<string, T>, prefix: string, { depths }: ResNetSizes): T {
  const conv = (x: T, name: string, side: number, stride = 1, activation?: 'relu'): T =>
    ops.conv2d(x, tensors[`${name}.weight`], { bias: tensors[`${name}.bias`], stride, padding: side >> 1, activation });
  let x = ops.maxPool(conv(tensors.pixelValues, `${prefix}.embedder.embedder`, 7, 2, 'relu'));
  for (const [stage, depth] of depths.entries()) {
    for (let block = 0; block < depth; block++) {
      const name = `${prefix}.encoder.stages.${stage}.layers.${block}`;
      const stride = stage > 0 && block === 0 ? 2 : 1;
      const inner = conv(conv(x, `${name}.layer.0`, 1, 1, 'relu'), `${name}.layer.1`, 3, stride, 'relu');
      const shortcut = tensors[`${name}.shortcut.weight`] ? conv(x, `${name}.shortcut`, 1, stride) : x;
      x = ops.activate(ops.add(conv(inner, `${name}.layer.2`, 1), shortcut), 'relu');
    }
  }
  return ops.tokens(x);
}

/** The height and width of the map that the stage of this index makes. */
export function stageSize(height: number, width: number, stage: number): number[] {
  return [height, width].map((side) => Math.ceil(side / (4 << stage)));
}

export function backboneFlops(sizes: ResNetSizes, height: number, width: number): number {
  const pixelsAt = (stage: number): number => stageSize(height, width, Math.max(stage, 0)).reduce((a, b) => a * b);
  let products = Math.ceil(height / 2) * Math.ceil(width / 2) * 7 * 7 * 3 * sizes.embedding_size;
  for (const [stage, depth] of sizes.depths.entries()) {
    const [from, to] = [sizes.hidden_sizes[stage - 1] ?? sizes.embedding_size, sizes.hidden_sizes[stage]];
    const inner = to / 4;
    const perPixel = from * to + (2 * depth - 1) * inner * to + depth * 9 * inner ** 2;
    products += pixelsAt(stage - 1) * from * inner + pixelsAt(stage) * perPixel;
  }
  return 2 * products;
}

/** From a normalised picture to ImageNet's logits. */
export function resNetWorkload(sizes: ResNetSizes, side: number): Workload {
  const build = (weights: Weights): ResNetForImageClassification =>
    new ResNetForImageClassification(weights, { ...sizes, num_labels: LABELS });
  const inputs = { pixelValues: floats(1, [1, side, side, 3]) };
  return {
    flops: backboneFlops(sizes, side, side),
    deixis(rt) {
      const model = build(uploadWeights(rt, randomWeights(build)));
      const { pixelValues } = upload(rt, inputs);
      const forward = replay(rt, (pixels: Tensor) => model.forward({ pixelValues: pixels }).logits);
      return prepared(rt, () => forward(pixelValues), [forward, model, pixelValues]);
    },
    program: () => ({
      weights: withNormsFolded(inPeerLayout(randomWeights(build))),
      inputs,
      forward(ops, tensors) {
        const pooled = ops.mean(backbone(ops, tensors, 'resnet', sizes), 1);
        return ops.dense(pooled, tensors['classifier.1.weight'], tensors['classifier.1.bias']);
      },
    }),
  };
}

import { BertModel, Linear, type Weights } from '@deixis/models';
import { AdamW, crossEntropy, replay, type Tensor, valueAndGrad } from '@deixis/runtime';
import { inPeerLayout, integers, prepared, randomWeights, upload, uploadWeights } from './arrays.js';
import { Layers, layerFlops } from './layers.js';
import type { AdamWSettings, Ops, Workload } from './workload.js';

/** Under the names of config.json. */
export type EncoderSizes = Record<'vocab_size' | 'hidden_size' | 'num_attention_heads' | 'intermediate_size', number>;
export type BertSizes = EncoderSizes & { num_hidden_layers: number };

function bertFlops(config: BertSizes, batch: number, length: number): number {
  return batch * config.num_hidden_layers * layerFlops(config.hidden_size, config.intermediate_size, length);
}

function encode<T>(ops: Ops<T>, tensors: Record<string, T>, config: BertSizes, length: number): T {
  const layers = new Layers(ops, tensors, config.num_attention_heads);
  return layers.encoder(layers.embeddings(tensors.inputIds, length), 'encoder.layer', config.num_hidden_layers);
}

/** From token ids, with no padding, to the last hidden state. */
export function bertWorkload(config: BertSizes, batch: number, length: number): Workload {
  const build = (weights: Weights): BertModel => new BertModel(weights, config, { pooler: false });
  const inputs = { inputIds: integers(1, [batch, length], config.vocab_size) };
  return {
    flops: bertFlops(config, batch, length),
    deixis(rt) {
      const model = build(uploadWeights(rt, randomWeights(build)));
      const { inputIds } = upload(rt, inputs);
      const forward = replay(rt, (ids: Tensor) => model.forward({ inputIds: ids }).lastHiddenState);
      return prepared(rt, () => forward(inputIds), [forward, model, inputIds]);
    },
    program: () => ({
      weights: inPeerLayout(randomWeights(build)),
      inputs,
      forward: (ops, tensors) => encode(ops, tensors, config, length),
    }),
  };
}

const LABELS = 8;
const ADAMW: AdamWSettings = { lr: 1e-4, betas: [0.9, 0.999], eps: 1e-8, weightDecay: 0.01 };

/** One step of training a token classifier. Dropout is off, so that the contenders' losses can be compared. */
export function trainingWorkload(config: BertSizes, batch: number, length: number): Workload {
  const build = (weights: Weights): { bert: BertModel; classifier: Linear } => ({
    bert: new BertModel(weights, config, { pooler: false }),
    classifier: new Linear(weights.at('classifier'), config.hidden_size, LABELS),
  });
  const inputs = {
    inputIds: integers(1, [batch, length], config.vocab_size),
    labels: integers(2, [batch, length], LABELS),
  };
  return {
    flops: 3 * bertFlops(config, batch, length),
    training: true,
    deixis(rt) {
      const weights = uploadWeights(rt, randomWeights(build));
      const { bert, classifier } = build(weights);
      const { inputIds, labels } = upload(rt, inputs);
      const optimizer = new AdamW(weights.parameters, ADAMW);
      const loss = (): Tensor => crossEntropy(classifier.forward(bert.forward({ inputIds }).lastHiddenState), labels);
      function step(): Tensor {
        const { value, gradients } = valueAndGrad(weights.parameters, loss);
        optimizer.step(gradients);
        return value;
      }
      return prepared(rt, step, [optimizer, bert, weights, inputIds, labels]);
    },
    program: () => ({
      weights: inPeerLayout(randomWeights(build)),
      inputs,
      forward: (ops, tensors) =>
        ops.dense(encode(ops, tensors, config, length), tensors['classifier.weight'], tensors['classifier.bias']),
      training: ADAMW,
    }),
  };
}

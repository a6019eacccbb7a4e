import { cast, cat, maximum, mul, narrow, select, sub, sum, type Tensor, unsqueeze } from '@deixis/runtime';
import { type ForwardOptions, Linear } from '../layers/basic.js';
import { runtimeOf, type TextInputs } from '../layers/text-embeddings.js';
import type { Weights } from '../weights/weights.js';
import { labelsOf, type ModelConfig } from './config.js';
import { GPT2Model } from './gpt2.js';
import { Model } from './model.js';

/** 1 where a real token has padding or nothing after it. Found on the GPU, so that a call can be replayed. */
function lastTokens(attentionMask: Tensor): Tensor {
  const [batch, length] = attentionMask.shape;
  const real = cast(attentionMask, 'f32');
  const next = narrow(cat([real, real.runtime.zeros([batch, 1])], { dim: 1 }), 1, 1, length);
  return maximum(sub(real, next), 0);
}

/** `logits` is [B, labels], from each text's last token that is not padding. */
export class GPT2ForSequenceClassification extends Model<TextInputs, { logits: Tensor }> {
  readonly transformer: GPT2Model;
  readonly labels: string[];
  private readonly score: Linear;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.transformer = new GPT2Model(weights.at('transformer'), config);
    this.labels = labelsOf(config);
    this.score = new Linear(weights.at('score'), this.transformer.hiddenSize, this.labels.length, { bias: false });
  }

  /** What text the model takes, in the words of BERT's embeddings. */
  get embeddings(): { maxLength: number; config: { vocabSize: number; typeVocabSize: number } } {
    const { maxLength, vocabSize } = this.transformer;
    return { maxLength, config: { vocabSize, typeVocabSize: 0 } };
  }

  forward(inputs: TextInputs, options: ForwardOptions = {}): { logits: Tensor } {
    const { attentionMask } = inputs;
    return runtimeOf(inputs).scope(() => {
      const scores = this.score.forward(this.transformer.forward(inputs, options).lastHiddenState);
      if (!attentionMask) return { logits: select(scores, 1, -1) };
      return { logits: sum(mul(scores, unsqueeze(lastTokens(attentionMask), -1)), { dim: 1 }) };
    });
  }
}

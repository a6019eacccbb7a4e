import {
  AnswerHead,
  BertModel,
  type Encoding,
  type ForwardOptions,
  GPT2ForSequenceClassification,
  GPT2Model,
  Linear,
  LxmertModel,
  Model,
  type ModelConfig,
  type TextBatch,
  type Tokenizer,
  type Weights,
} from '@deixis/models';
import { cast, div, mul, select, sum, type Tensor, unsqueeze } from '@deixis/runtime';
import * as v from 'valibot';
import { whole } from '../loop/settings.js';
import type { Turn } from '../simmc/system.js';

export const disambiguationEntries = {
  /**
   * `tod-bert`: `[CLS] [SYS] S₁ [USR] U₁ …`, as the paper describes it. `released`: what its code feeds the encoder.
   * `official`: the challenge's GPT-2 baseline, with its head.
   */
  format: v.picklist(['tod-bert', 'released', 'official']),
  /** How many earlier utterances come before the user's. */
  history: v.union([whole(0), v.literal('all')]),
  /** Longer input loses its oldest tokens. */
  maxLength: whole(2),
};

export const disambiguationSchema = v.object(disambiguationEntries);
export type DisambiguationSettings = v.InferOutput<typeof disambiguationSchema>;

export function speakerTokens({ format }: DisambiguationSettings): [system: string, user: string] {
  return format === 'official' ? ['<SYS>', '<USER>'] : ['[SYS]', '[USR]'];
}

/** The logit that means "ask for clarification". */
export function ambiguousClass({ format }: DisambiguationSettings): number {
  return format === 'official' ? 1 : 0;
}

export function dialogueText({ user, earlier }: Turn, settings: DisambiguationSettings): string {
  const { format, history } = settings;
  const [systemToken, userToken] = speakerTokens(settings);
  if (format === 'released') return `[CLS] ${systemToken} ${userToken} USER : ${user}`;
  const before = earlier.flatMap((each) => [`${userToken} ${each.user}`, `${systemToken} ${each.reply ?? ''}`]);
  return [...before, `${userToken} ${user}`].slice(history === 'all' ? 0 : -history - 1).join(' ');
}

export function encodeDialogue(turn: Turn, settings: DisambiguationSettings, tokenizer: Tokenizer): Encoding {
  const opening = tokenizer.encode('').ids.slice(0, tokenizer.frame.before);
  const ids = [
    ...opening,
    ...tokenizer.tokenize(dialogueText(turn, settings)).slice(opening.length - settings.maxLength),
  ];
  return { ids, typeIds: ids.map(() => 0) };
}

/** The paper's classifier, under its code's names: two logits from an encoder's summary of the dialogue. */
class Disambiguator extends Model<TextBatch, { logits: Tensor }> {
  private readonly encoder: BertModel | GPT2Model | LxmertModel;
  private readonly classifier: Linear | AnswerHead;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const [body, head] = [weights.at('utterance_encoder'), weights.at('classifier')];
    if (config.model_type === 'gpt2') this.encoder = new GPT2Model(body, config);
    else if (config.model_type === 'lxmert') this.encoder = new LxmertModel(body, config);
    else this.encoder = new BertModel(body, config, { pooler: false });
    const size =
      this.encoder instanceof GPT2Model ? this.encoder.hiddenSize : this.encoder.embeddings.config.hiddenSize;
    this.classifier = new (this.encoder instanceof LxmertModel ? AnswerHead : Linear)(head, size, 2);
  }

  forward(inputs: TextBatch, options: ForwardOptions = {}): { logits: Tensor } {
    return inputs.inputIds.runtime.scope(() => ({ logits: this.classifier.forward(this.summarise(inputs, options)) }));
  }

  private summarise(inputs: TextBatch, options: ForwardOptions): Tensor {
    const { encoder, config } = this;
    const { runtime, shape } = inputs.inputIds;
    if (encoder instanceof BertModel) return select(encoder.forward(inputs, options).lastHiddenState, 1, 0);
    if (encoder instanceof GPT2Model) {
      // Padding is left out of the mean, so that a turn's answer does not depend on its batch.
      const real = unsqueeze(cast(inputs.attentionMask, 'f32'), -1);
      return div(sum(mul(encoder.forward(inputs, options).lastHiddenState, real), { dim: 1 }), sum(real, { dim: 1 }));
    }
    // Regions of zeros are all alike, so one stands for any number of them.
    const blank = (size: unknown): Tensor => runtime.zeros([shape[0], 1, Number(size)]);
    const regions = {
      visualFeats: blank(config.visual_feat_dim ?? 2048),
      visualPos: blank(config.visual_pos_dim ?? 4),
    };
    return encoder.forward({ ...inputs, ...regions }, options).pooledOutput as Tensor;
  }
}

export function disambiguator(
  settings: DisambiguationSettings,
  config: ModelConfig,
): (weights: Weights) => Model<TextBatch, { logits: Tensor }> {
  return (weights) =>
    settings.format === 'official'
      ? new GPT2ForSequenceClassification(weights.at('classifier'), config)
      : new Disambiguator(weights, config);
}

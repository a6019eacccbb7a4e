import type { Tensor } from '@deixis/runtime';
import { drop, type ForwardOptions, Linear } from '../layers/basic.js';
import { Pooler } from '../layers/pooler.js';
import { runtimeOf, TextEmbeddings, type TextInputs } from '../layers/text-embeddings.js';
import { BertEncoder, type LayerConfig } from '../layers/transformer.js';
import type { Weights } from '../weights/weights.js';
import { count, depth, embeddingsConfig, fraction, labelsOf, layerConfig, type ModelConfig, refuse } from './config.js';
import { Model } from './model.js';

/** [B, T, H], and [B, H] if the model has a pooler. */
export type BertOutputs = { lastHiddenState: Tensor; poolerOutput?: Tensor };
export type ClassifierOutputs = { logits: Tensor };

/** How a relative differs from BERT. */
interface Family {
  /** What a model with a head calls its encoder. */
  prefix: string;
  /** Its config in BERT's words, with its own defaults. */
  translate(config: ModelConfig): ModelConfig;
  /** Its name for a tensor of BERT's. */
  rename?(name: string): string;
  /** The dense layer between the first token and a sequence classifier, and that classifier. */
  sequenceHead: { dense: string; activation: 'tanh' | 'relu'; classifier: string };
}

const BERT: Family = {
  prefix: 'bert',
  translate: (config) => config,
  sequenceHead: { dense: 'bert.pooler.dense', activation: 'tanh', classifier: 'classifier' },
};

const roberta = (vocabSize: number): Family => ({
  prefix: 'roberta',
  translate: (config) => ({ vocab_size: vocabSize, pad_token_id: 1, ...config }),
  sequenceHead: { dense: 'classifier.dense', activation: 'tanh', classifier: 'classifier.out_proj' },
});

const DISTILBERT_NAMES: [RegExp, string][] = [
  [/^encoder/, 'transformer'],
  [/self\.(q|k|v)\w+/, '$1_lin'],
  [/attention\.output\.dense/, 'attention.out_lin'],
  [/attention\.output\.LayerNorm/, 'sa_layer_norm'],
  [/intermediate\.dense/, 'ffn.lin1'],
  [/output\.dense/, 'ffn.lin2'],
  [/output\.LayerNorm/, 'output_layer_norm'],
];

const DISTILBERT: Family = {
  prefix: 'distilbert',
  translate: (config) => ({
    ...config,
    hidden_size: count(config, 'dim', 768),
    num_hidden_layers: depth(config, 'n_layers', 6),
    num_attention_heads: count(config, 'n_heads', 12),
    intermediate_size: count(config, 'hidden_dim', 3072),
    hidden_act: config.activation,
    hidden_dropout_prob: fraction(config, 'dropout', 0.1),
    attention_probs_dropout_prob: fraction(config, 'attention_dropout', 0.1),
    layer_norm_eps: 1e-12,
    type_vocab_size: 0,
  }),
  rename: (name) => DISTILBERT_NAMES.reduce((renamed, [from, to]) => renamed.replace(from, to), name),
  sequenceHead: { dense: 'pre_classifier', activation: 'relu', classifier: 'classifier' },
};

const FAMILIES = new Map([
  ['bert', BERT],
  ['roberta', roberta(50265)],
  ['xlm-roberta', roberta(30522)],
  ['distilbert', DISTILBERT],
]);

function familyOf({ model_type = 'bert' }: ModelConfig): Family {
  return FAMILIES.get(model_type) ?? refuse('model_type', model_type, `one of ${[...FAMILIES.keys()].join(', ')}`);
}

/** BERT (Devlin et al., 2019), and by `model_type` RoBERTa, XLM-RoBERTa and DistilBERT. */
export class BertModel extends Model<TextInputs, BertOutputs> {
  readonly layerConfig: LayerConfig;
  readonly embeddings: TextEmbeddings;
  readonly encoder: BertEncoder;
  private readonly pooler?: Pooler;

  constructor(weights: Weights, config: ModelConfig, { pooler = true } = {}) {
    super(weights, config);
    const family = familyOf(config);
    const settings = family.translate(config);
    const named = family.rename ? weights.renamed(family.rename) : weights;
    const pad = count(settings, 'pad_token_id', 0, { min: 0 });
    const countFromPadding = family.prefix === 'roberta';

    this.layerConfig = { ...layerConfig(settings), projectionDropout: family === DISTILBERT ? 0 : undefined };
    this.embeddings = new TextEmbeddings(named.at('embeddings'), {
      ...embeddingsConfig(settings, this.layerConfig),
      padding: { word: pad, position: countFromPadding ? pad : undefined },
      countFromPadding,
    });
    this.encoder = new BertEncoder(
      named.at('encoder.layer'),
      this.layerConfig,
      depth(settings, 'num_hidden_layers', 12),
    );
    if (pooler && family !== DISTILBERT)
      this.pooler = Pooler.optional(named.at('pooler.dense'), this.layerConfig.hiddenSize);
  }

  forward(inputs: TextInputs, { training }: ForwardOptions = {}): BertOutputs {
    return runtimeOf(inputs).scope(() => {
      const embedded = this.embeddings.forward(inputs, { training });
      const lastHiddenState = this.encoder.forward(embedded, { mask: inputs.attentionMask, training });
      return this.pooler
        ? { lastHiddenState, poolerOutput: this.pooler.forward(lastHiddenState) }
        : { lastHiddenState };
    });
  }
}

abstract class BertClassifier extends Model<TextInputs, ClassifierOutputs> {
  readonly bert: BertModel;
  readonly labels: string[];
  protected readonly dropout: number;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.bert = new BertModel(weights.at(familyOf(config).prefix), config, { pooler: false });
    this.labels = labelsOf(config);
    this.dropout = fraction(config, 'classifier_dropout', this.bert.layerConfig.hiddenDropout);
  }
}

/** `logits` is [B, labels]. */
export class BertForSequenceClassification extends BertClassifier {
  private readonly pooler: Pooler;
  private readonly classifier: Linear;
  private readonly dropoutBefore: number;
  private readonly dropoutAfter: number;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    const family = familyOf(config);
    const { dense, activation, classifier } = family.sequenceHead;
    const { hiddenSize } = this.bert.layerConfig;
    this.pooler = new Pooler(weights.at(dense), hiddenSize, activation);
    this.classifier = new Linear(weights.at(classifier), hiddenSize, this.labels.length);
    this.dropoutBefore = family.prefix === 'roberta' ? this.dropout : 0;
    this.dropoutAfter = family === DISTILBERT ? fraction(config, 'seq_classif_dropout', 0.2) : this.dropout;
  }

  forward(inputs: TextInputs, options: ForwardOptions = {}): ClassifierOutputs {
    return runtimeOf(inputs).scope(() => {
      const { lastHiddenState } = this.bert.forward(inputs, options);
      const pooled = this.pooler.forward(drop(lastHiddenState, this.dropoutBefore, options));
      return { logits: this.classifier.forward(drop(pooled, this.dropoutAfter, options)) };
    });
  }
}

/** `logits` is [B, T, labels]. */
export class BertForTokenClassification extends BertClassifier {
  private readonly classifier: Linear;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.classifier = new Linear(weights.at('classifier'), this.bert.layerConfig.hiddenSize, this.labels.length);
  }

  forward(inputs: TextInputs, options: ForwardOptions = {}): ClassifierOutputs {
    return runtimeOf(inputs).scope(() => {
      const { lastHiddenState } = this.bert.forward(inputs, options);
      return { logits: this.classifier.forward(drop(lastHiddenState, this.dropout, options)) };
    });
  }
}

import type { Activation } from '../layers/basic.js';
import type { EmbeddingsConfig } from '../layers/text-embeddings.js';
import type { LayerConfig } from '../layers/transformer.js';

/** A `config.json` as transformers writes it. What it leaves out has transformers' default. */
export interface ModelConfig {
  model_type?: string;
  architectures?: string[];
  id2label?: Record<string, string>;
  problem_type?: string | null;
  [setting: string]: unknown;
}

const ACTIVATIONS = new Map<unknown, Activation>([
  ['gelu', 'gelu'],
  ['gelu_python', 'gelu'],
  ['gelu_new', 'gelu-tanh'],
  ['gelu_fast', 'gelu-tanh'],
  ['gelu_pytorch_tanh', 'gelu-tanh'],
  ['quick_gelu', 'gelu-sigmoid'],
  ['relu', 'relu'],
  ['silu', 'silu'],
  ['swish', 'silu'],
  ['tanh', 'tanh'],
  ['sigmoid', 'sigmoid'],
]);

export const MAX_LAYERS = 1000;
const MAX_LABELS = 1_000_000;

export function refuse(key: string, value: unknown, expected: string): never {
  throw new Error(`The config's ${key} is ${JSON.stringify(value)}, but must be ${expected}.`);
}

export function count(config: ModelConfig, key: string, fallback: number, { min = 1, max = 2 ** 31 - 1 } = {}): number {
  const value = config[key] ?? fallback;
  const valid = typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max;
  return valid ? value : refuse(key, value, `a whole number from ${min} to ${max}`);
}

export function depth(config: ModelConfig, key: string, fallback: number): number {
  return count(config, key, fallback, { min: 0, max: MAX_LAYERS });
}

export function fraction(config: ModelConfig, key: string, fallback: number): number {
  const value = config[key] ?? fallback;
  return typeof value === 'number' && value >= 0 && value < 1
    ? value
    : refuse(key, value, 'a number from 0 to below 1');
}

export function activationOf(config: ModelConfig, key: string, fallback: string): Activation {
  const name = config[key] ?? fallback;
  return ACTIVATIONS.get(name) ?? refuse(key, name, `one of ${[...ACTIVATIONS.keys()].join(', ')}`);
}

/** The settings that BERT's layers share with its relatives'. */
export function layerConfig(config: ModelConfig): LayerConfig {
  const positions = config.position_embedding_type ?? 'absolute';
  if (positions !== 'absolute') refuse('position_embedding_type', positions, '"absolute"');
  if (config.is_decoder) refuse('is_decoder', config.is_decoder, 'false: only encoders are supported');
  if (config.auto_map) refuse('auto_map', config.auto_map, "absent: a checkpoint's own code is never run");
  if (config.quantization_config) refuse('quantization_config', config.quantization_config, 'absent');

  const hiddenSize = count(config, 'hidden_size', 768);
  const heads = count(config, 'num_attention_heads', 12);
  if (hiddenSize % heads !== 0) refuse('num_attention_heads', heads, `a divisor of the hidden size, ${hiddenSize}`);
  return {
    hiddenSize,
    heads,
    intermediateSize: count(config, 'intermediate_size', 3072),
    activation: activationOf(config, 'hidden_act', 'gelu'),
    layerNormEps: fraction(config, 'layer_norm_eps', 1e-12),
    hiddenDropout: fraction(config, 'hidden_dropout_prob', 0.1),
    attentionDropout: fraction(config, 'attention_probs_dropout_prob', 0.1),
  };
}

export function embeddingsConfig(
  config: ModelConfig,
  { hiddenSize, layerNormEps, hiddenDropout }: LayerConfig,
): EmbeddingsConfig {
  return {
    hiddenSize,
    layerNormEps,
    hiddenDropout,
    vocabSize: count(config, 'vocab_size', 30522),
    maxPositions: count(config, 'max_position_embeddings', 512),
    typeVocabSize: count(config, 'type_vocab_size', 2, { min: 0 }),
  };
}

/** A classifier's labels, in the order of its logits. */
export function labelsOf(config: ModelConfig): string[] {
  const names = config.id2label;
  const length = names ? Object.keys(names).length : count(config, 'num_labels', 2, { max: MAX_LABELS });
  return Array.from({ length }, (_, id) => {
    if (!names) return `LABEL_${id}`;
    return String(names[id] ?? refuse('id2label', names, `numbered from 0 to ${length - 1}`));
  });
}

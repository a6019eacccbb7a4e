import { count, fraction, MAX_LAYERS, type ModelConfig, refuse } from '../architectures/config.js';
import { type ResNetShape, resnetConfig } from '../architectures/resnet.js';
import type { DetrLayerConfig } from '../layers/detr.js';

/** What both grounders read from `config.json`. A setting that is left out has the published model's value. */
export interface GrounderSettings extends DetrLayerConfig {
  encoderLayers: number;
  decoderLayers: number;
  queries: number;
  maxTextLength: number;
  shortestEdge: number;
  longestEdge: number;
  backbone: ResNetShape & { frozenStages: number };
  text: ModelConfig;
}

interface Published {
  queries: number;
  dropout: number;
  depths: number[];
  text: ModelConfig;
}

function section(config: ModelConfig, key: string): ModelConfig {
  const value = config[key] ?? {};
  return typeof value === 'object' && !Array.isArray(value) ? (value as ModelConfig) : refuse(key, value, 'an object');
}

export function grounderSettings(config: ModelConfig, published: Published): GrounderSettings {
  const hiddenSize = count(config, 'hidden_size', 256);
  const heads = count(config, 'num_attention_heads', 8);
  if (hiddenSize % 4 !== 0) refuse('hidden_size', hiddenSize, 'a multiple of 4');
  if (hiddenSize % heads !== 0) refuse('num_attention_heads', heads, `a divisor of the hidden size, ${hiddenSize}`);
  const dropout = fraction(config, 'dropout', published.dropout);
  const backbone = { depths: published.depths, ...section(config, 'backbone_config') };
  return {
    hiddenSize,
    heads,
    intermediateSize: count(config, 'intermediate_size', 2048),
    activation: 'relu',
    dropout,
    attentionDropout: dropout,
    activationDropout: dropout,
    encoderLayers: count(config, 'encoder_layers', 6, { max: MAX_LAYERS }),
    decoderLayers: count(config, 'decoder_layers', 6, { max: MAX_LAYERS }),
    queries: count(config, 'num_queries', published.queries),
    maxTextLength: count(config, 'max_text_length', 256, { min: 4 }),
    shortestEdge: count(config, 'shortest_edge', 800),
    longestEdge: count(config, 'longest_edge', 1333),
    backbone: { ...resnetConfig(backbone), frozenStages: count(backbone, 'frozen_stages', 2, { min: 0 }) },
    text: { ...published.text, ...section(config, 'text_config') },
  };
}

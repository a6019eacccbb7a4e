export { type Activation, drop, Embedding, type ForwardOptions, LayerNorm, Linear } from './layers/basic.js';
export { type EmbeddingsConfig, TextEmbeddings, type TextInputs } from './layers/text-embeddings.js';
export {
  AttentionBlock,
  BertEncoder,
  BertLayer,
  CrossLayer,
  type CrossOptions,
  FeedForward,
  type LayerConfig,
  type MaskOptions,
  type Streams,
} from './layers/transformer.js';
export {
  type HubOptions,
  type ModelFile,
  type ModelFiles,
  type ModelSource,
  memoryFiles,
  type Progress,
  type ReadOptions,
  readFile,
  readJson,
  readText,
  type SourceOptions,
} from './sources/files.js';
export { openModel } from './sources/open.js';
export { padBatch, type TextBatch } from './tokenizer/batch.js';
export { loadTokenizer, wordPieceTokenizer } from './tokenizer/load.js';
export { type EncodeOptions, type Encoding, type TextInput, Tokenizer } from './tokenizer/tokenizer.js';
export type { RandomOptions } from './weights/random.js';
export { type WeightSpec, Weights } from './weights/weights.js';

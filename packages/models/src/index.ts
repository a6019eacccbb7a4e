export {
  BertForSequenceClassification,
  BertForTokenClassification,
  BertModel,
  type BertOutputs,
  type ClassifierOutputs,
} from './architectures/bert.js';
export type { ModelConfig } from './architectures/config.js';
export { DetrForObjectDetection, type DetrInputs, type DetrOutputs } from './architectures/detr.js';
export {
  type CacheOptions,
  type GPT2Inputs,
  GPT2LMHeadModel,
  GPT2Model,
  type LMHeadOptions,
} from './architectures/gpt2.js';
export { GPT2ForSequenceClassification } from './architectures/gpt2-classifier.js';
export { AnswerHead, type LxmertInputs, LxmertModel, type LxmertOutputs } from './architectures/lxmert.js';
export { Model } from './architectures/model.js';
export { OwlViTForObjectDetection, type OwlViTInputs, type OwlViTOutputs } from './architectures/owlvit.js';
export { type PerObjectInputs, PerObjectLxmert } from './architectures/per-object-lxmert.js';
export {
  ResNet,
  type ResNetConfig,
  ResNetForImageClassification,
  type ResNetInputs,
  ResNetModel,
  type ResNetOutputs,
  type ResNetShape,
  resnetShape,
} from './architectures/resnet.js';
export { type GenerateOptions, generate } from './generation/generate.js';
export { KeyValueCache } from './generation/key-value-cache.js';
export { TextStream } from './generation/text-stream.js';
export * from './grounders/index.js';
export * from './images/geometry.js';
export { type ImageInput, loadImage, type Picture, readPixels, uploadPixels } from './images/image.js';
export type { Pixels } from './images/pixels.js';
export {
  type EdgeResize,
  IMAGENET,
  type PreparedImage,
  type Preprocessing,
  preprocess,
  resizedSize,
} from './images/preprocess.js';
export { readPreprocessing } from './images/preprocessor-config.js';
export { type Activation, drop, Embedding, type ForwardOptions, LayerNorm, Linear } from './layers/basic.js';
export { Conv2d, type Conv2dSettings, GroupNorm, inTorchLayout } from './layers/convolution.js';
export { sinePositions } from './layers/detr.js';
export { Pooler } from './layers/pooler.js';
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
export { type AnyModel, type Head, type LoadOptions, loadModel, loadModelAs } from './load-model.js';
export type { Detection, DetectorOutputs, Grounder, GrounderOutputs, ObjectDetector } from './pipelines/detectors.js';
export type { Aggregation, Entity } from './pipelines/entities.js';
export type { FeatureOptions, Pooling } from './pipelines/feature-extraction.js';
export type { ImageClassificationOptions } from './pipelines/image-classification.js';
export type { LabelScore } from './pipelines/label-scores.js';
export type { DetectionOptions } from './pipelines/object-detection.js';
export {
  DEFAULT_GROUNDER,
  defaultTask,
  type PipelineOptions,
  type Pipelines,
  pipeline,
  type TaskName,
} from './pipelines/pipeline.js';
export { readDetections } from './pipelines/read-detections.js';
export { type CallOptions, type Pipeline, planBatches } from './pipelines/runner.js';
export type { Generated, TextGenerationOptions } from './pipelines/text-generation.js';
export type { EntityOptions } from './pipelines/token-classification.js';
export type { EncodedImage, Grounded, GroundingOptions } from './pipelines/zero-shot-object-detection.js';
export { fromCheckpoint, readConfig } from './pretrained.js';
export * from './rcnn/index.js';
export {
  alsoUntil,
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
export { fileOf } from './sources/http.js';
export { openModel } from './sources/open.js';
export { padBatch, type TextBatch } from './tokenizer/batch.js';
export type { TokenizerDefinition, TokenSpan } from './tokenizer/definitions.js';
export { loadTokenizer, wordPieceTokenizer } from './tokenizer/load.js';
export { type EncodeOptions, type Encoding, type TextInput, Tokenizer } from './tokenizer/tokenizer.js';
export { type CheckpointOptions, readCheckpoint, type WeightOptions } from './weights/checkpoint.js';
export type { RandomOptions } from './weights/random.js';
export { randomArrays, type WeightSpec, Weights } from './weights/weights.js';

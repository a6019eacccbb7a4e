/// <reference lib="esnext.disposable" preserve="true" />
export type { Activation, Shape, TuningTable, WeightFormat } from '@deixis/kernels';
export * from './autograd.js';
export * from './capture.js';
export * from './custom-kernel.js';
export type { AdapterDescription } from './gpu/device.js';
export type { KernelCall } from './gpu/work.js';
export * from './interop.js';
export * from './ops/attention.js';
export * from './ops/boxes.js';
export * from './ops/cached-attention.js';
export * from './ops/conv.js';
export * from './ops/deformable-attention.js';
export {
  abs,
  add,
  cast,
  div,
  dropout,
  exp,
  gelu,
  log,
  maximum,
  minimum,
  mul,
  neg,
  type Operand,
  relu,
  sigmoid,
  silu,
  sin,
  sqrt,
  sub,
  tanh,
} from './ops/elementwise.js';
export * from './ops/embedding.js';
export * from './ops/group-norm.js';
export { cat, clone, expand, narrow, permute, select, transpose } from './ops/layout.js';
export * from './ops/losses.js';
export * from './ops/matmul.js';
export { type LayerNormOptions, layerNorm, logSoftmax, softmax } from './ops/normalization.js';
export * from './ops/ranking.js';
export * from './ops/reductions.js';
export * from './ops/resample.js';
export * from './ops/resize.js';
export * from './ops/roi-align.js';
export * from './ops/sampling.js';
export * from './ops/unstack.js';
export * from './ops/views.js';
export { adjoin, adjoined, packWeight } from './ops/weights.js';
export type { Size2d } from './ops/windows.js';
export * from './optimizers.js';
export { readPickled } from './pickled/read.js';
export * from './profile.js';
export { lengthBucket, type Replayed, replay } from './replay.js';
export { createRuntime, Runtime, type RuntimeOptions, type RuntimeStats, type TensorData } from './runtime.js';
export type { ByteSource } from './safetensors/byte-reader.js';
export * from './safetensors/read.js';
export * from './safetensors/write.js';
export { type ArrayOf, type DType, Tensor } from './tensor.js';

export * from './adamw/plan.js';
export * from './attention/plan.js';
export * from './conv/gradients.js';
export {
  type Conv2dProblem,
  type Conv2dSizes,
  conv2dKernel,
  type Pair,
  type Windows,
  windowSizes,
} from './conv/plan.js';
export * from './convert/plan.js';
export * from './copy/plan.js';
export * from './core/bind.js';
export { pageBytesOf } from './core/paging.js';
export * from './core/plan.js';
export * from './core/program.js';
export type { Shader } from './core/shader.js';
export { MAX_RANK, type Shape, sizeOf, stridesOf } from './core/shape.js';
export * from './core/target.js';
export * from './core/tuning.js';
export * from './cross-entropy/plan.js';
export * from './decode-attention/plan.js';
export * from './decode-boxes/plan.js';
export * from './deformable-attention/plan.js';
export * from './dropout/plan.js';
export {
  ACTIVATIONS,
  type Activation,
  type ElementwiseOperation,
  type UnaryOperation,
} from './elementwise/operations.js';
export * from './elementwise/plan.js';
export * from './embedding/plan.js';
export * from './gather-rows/plan.js';
export {
  type GroupNormBackwardProblem,
  type GroupNormProblem,
  groupNormBackwardKernel,
  groupNormKernel,
} from './group-norm/plan.js';
export * from './layer-norm/plan.js';
export * from './matmul/plan.js';
export * from './nms/plan.js';
export * from './pack/format.js';
export * from './pack/plan.js';
export * from './pool/plan.js';
export * from './reduce/plan.js';
export * from './resize/plan.js';
export * from './roi-align/plan.js';
export * from './sample/plan.js';
export * from './sgd/plan.js';
export * from './softmax/plan.js';
export * from './texture/plan.js';
export * from './topk/plan.js';
export * from './upsample/plan.js';

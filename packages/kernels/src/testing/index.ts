import { adamWSuite } from '../adamw/cases.js';
import { attentionBackwardSuite, attentionSuite } from '../attention/cases.js';
import { conv2dInputGradientSuite, conv2dSuite, conv2dWeightGradientSuite } from '../conv/cases.js';
import { convertSuite } from '../convert/cases.js';
import { copySuite } from '../copy/cases.js';
import { crossEntropyBackwardSuite, crossEntropySuite } from '../cross-entropy/cases.js';
import { decodeAttentionSuite } from '../decode-attention/cases.js';
import { decodeBoxesSuite } from '../decode-boxes/cases.js';
import { deformableAttentionBackwardSuite, deformableAttentionSuite } from '../deformable-attention/cases.js';
import { dropoutSuite } from '../dropout/cases.js';
import { elementwiseSuite } from '../elementwise/cases.js';
import { embeddingBackwardSuite, embeddingSuite } from '../embedding/cases.js';
import { gatherRowsSuite } from '../gather-rows/cases.js';
import { groupNormBackwardSuite, groupNormSuite } from '../group-norm/cases.js';
import { layerNormBackwardSuite, layerNormSuite } from '../layer-norm/cases.js';
import { matmulSuite } from '../matmul/cases.js';
import { nmsSuite } from '../nms/cases.js';
import { packSuite } from '../pack/cases.js';
import { pool2dBackwardSuite, pool2dSuite } from '../pool/cases.js';
import { reduceSuite } from '../reduce/cases.js';
import { resizeSuite } from '../resize/cases.js';
import { roiAlignBackwardSuite, roiAlignSuite } from '../roi-align/cases.js';
import { sampleSuite } from '../sample/cases.js';
import { sgdSuite } from '../sgd/cases.js';
import { softmaxBackwardSuite, softmaxSuite } from '../softmax/cases.js';
import { topkSuite } from '../topk/cases.js';
import { upsampleBackwardSuite, upsampleSuite } from '../upsample/cases.js';
import type { Suite } from './suite.js';

export { adamWReference } from '../adamw/reference.js';
export { attentionReference } from '../attention/reference.js';
export * from '../ceilings/probes.js';
export { conv2dReference } from '../conv/reference.js';
export { crossEntropyReference } from '../cross-entropy/reference.js';
export { deformableAttentionReference } from '../deformable-attention/reference.js';
export { elementwiseReference } from '../elementwise/reference.js';
export { groupNormReference } from '../group-norm/reference.js';
export { layerNormReference } from '../layer-norm/reference.js';
export { matmulReference } from '../matmul/reference.js';
export { nmsReference } from '../nms/reference.js';
export { pool2dReference } from '../pool/reference.js';
export { roiAlignReference } from '../roi-align/reference.js';
export { softmaxReference } from '../softmax/reference.js';
export { upsampleReference } from '../upsample/reference.js';
export * from './boxes.js';
export * from './check.js';
export * from './compare.js';
export { Random } from './random.js';
export * from './sample.js';
export * from './suite.js';
export * from './trial.js';

export const suites: Suite[] = [
  matmulSuite,
  layerNormSuite,
  layerNormBackwardSuite,
  attentionSuite,
  attentionBackwardSuite,
  decodeAttentionSuite,
  softmaxSuite,
  softmaxBackwardSuite,
  sampleSuite,
  embeddingSuite,
  embeddingBackwardSuite,
  elementwiseSuite,
  reduceSuite,
  copySuite,
  convertSuite,
  packSuite,
  dropoutSuite,
  crossEntropySuite,
  crossEntropyBackwardSuite,
  adamWSuite,
  conv2dSuite,
  conv2dInputGradientSuite,
  conv2dWeightGradientSuite,
  pool2dSuite,
  pool2dBackwardSuite,
  upsampleSuite,
  upsampleBackwardSuite,
  groupNormSuite,
  groupNormBackwardSuite,
  resizeSuite,
  roiAlignSuite,
  roiAlignBackwardSuite,
  topkSuite,
  gatherRowsSuite,
  decodeBoxesSuite,
  nmsSuite,
  deformableAttentionSuite,
  deformableAttentionBackwardSuite,
  sgdSuite,
];

import { adamWSuite } from '../adamw/cases.js';
import { attentionBackwardSuite, attentionSuite } from '../attention/cases.js';
import { convertSuite } from '../convert/cases.js';
import { copySuite } from '../copy/cases.js';
import { crossEntropyBackwardSuite, crossEntropySuite } from '../cross-entropy/cases.js';
import { decodeAttentionSuite } from '../decode-attention/cases.js';
import { dropoutSuite } from '../dropout/cases.js';
import { elementwiseSuite } from '../elementwise/cases.js';
import { embeddingBackwardSuite, embeddingSuite } from '../embedding/cases.js';
import { layerNormBackwardSuite, layerNormSuite } from '../layer-norm/cases.js';
import { matmulSuite } from '../matmul/cases.js';
import { packSuite } from '../pack/cases.js';
import { reduceSuite } from '../reduce/cases.js';
import { sampleSuite } from '../sample/cases.js';
import { sgdSuite } from '../sgd/cases.js';
import { softmaxBackwardSuite, softmaxSuite } from '../softmax/cases.js';
import type { Suite } from './suite.js';

export { adamWReference } from '../adamw/reference.js';
export { attentionReference } from '../attention/reference.js';
export * from '../ceilings/probes.js';
export { crossEntropyReference } from '../cross-entropy/reference.js';
export { elementwiseReference } from '../elementwise/reference.js';
export { layerNormReference } from '../layer-norm/reference.js';
export { matmulReference } from '../matmul/reference.js';
export { softmaxReference } from '../softmax/reference.js';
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
  sgdSuite,
];

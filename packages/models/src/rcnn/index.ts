import type { CropRCNN } from './crop-rcnn.js';
import type { FasterRCNN } from './faster-rcnn.js';

export type { GoldObject } from './box-head.js';
export { CropRCNN } from './crop-rcnn.js';
export {
  type DetectionBatch,
  type DetectionLosses,
  FasterRCNN,
  type RegionInputs,
  type RegionOutputs,
} from './faster-rcnn.js';

/** A detector that also labels the boxes that it is given. */
export type RegionDetector = CropRCNN | FasterRCNN;

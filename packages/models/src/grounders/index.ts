export {
  type GroundingInputs,
  type GroundingTarget,
  type GroundingTargets,
  type LossOptions,
  TrainableGrounder,
} from './grounder.js';
export { Mdetr } from './mdetr.js';
export { Uninext } from './uninext.js';

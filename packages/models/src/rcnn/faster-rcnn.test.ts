import { expect, test } from 'vitest';
import { Weights } from '../weights/weights.js';
import { FasterRCNN } from './faster-rcnn.js';

const specsOf = (config) => Weights.describe((weights) => new FasterRCNN(weights, config));

test("with COCO's head it has the parameters of torchvision's R50-FPN, less the background's box", () => {
  const trained = specsOf({ num_labels: 90, head_width: 1024 }).filter(({ name }) => !name.includes('.norm.'));
  const count = trained.reduce((total, { shape }) => total + shape.reduce((a, b) => a * b), 0);
  expect(count).toBe(41_755_286 - 4 * 1025);
});

test("by default it has the names and shapes of the paper's checkpoint", () => {
  expect(Object.fromEntries(specsOf({ num_labels: 169 }).map(({ name, shape }) => [name, shape]))).toMatchObject({
    'backbone.bottom_up.res5.0.shortcut.norm.running_var': [2048],
    'backbone.fpn_lateral2.bias': [256],
    'backbone.fpn_output5.bias': [256],
    'proposal_generator.rpn_head.objectness_logits.bias': [3],
    'proposal_generator.rpn_head.anchor_deltas.bias': [12],
    'roi_heads.box_head.fc1.weight': [2048, 12544],
    'roi_heads.box_head.fc2.weight': [2048, 2048],
    'roi_heads.box_predictor.cls_score.weight': [170, 2048],
    'roi_heads.box_predictor.bbox_pred.weight': [676, 2048],
  });
});

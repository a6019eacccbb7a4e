import { expect, test } from 'vitest';
import { Weights } from '../weights/weights.js';
import { Mdetr } from './mdetr.js';
import { Uninext } from './uninext.js';

const shapesOf = (Class) =>
  Object.fromEntries(Weights.describe((weights) => new Class(weights, {})).map(({ name, shape }) => [name, shape]));

test('an empty config is the published MDETR', () => {
  expect(shapesOf(Mdetr)).toMatchObject({
    'backbone.0.body.layer3.22.conv3.weight': [1024, 256, 1, 1],
    'input_proj.weight': [256, 2048, 1, 1],
    'query_embed.weight': [100, 256],
    'class_embed.weight': [256, 256],
    'bbox_embed.layers.2.weight': [4, 256],
    'contrastive_align_projection_text.weight': [64, 256],
    'transformer.text_encoder.embeddings.word_embeddings.weight': [50265, 768],
    'transformer.text_encoder.embeddings.position_embeddings.weight': [514, 768],
    'transformer.text_encoder.encoder.layer.11.output.dense.weight': [768, 3072],
    'transformer.resizer.fc.weight': [256, 768],
    'transformer.encoder.layers.5.linear1.weight': [2048, 256],
    'transformer.decoder.layers.5.cross_attn_image.in_proj_weight': [768, 256],
    'transformer.decoder.layers.5.norm4.weight': [256],
  });
});

test('an empty config is the published UNINEXT', () => {
  const transformer = 'detr.detr.transformer';
  const fusion = `${transformer}.encoder.vl_layers.0.b_attn`;
  expect(shapesOf(Uninext)).toMatchObject({
    'text_encoder.body.model.embeddings.word_embeddings.weight': [30522, 768],
    'detr.detr.backbone.0.backbone.res4.5.conv3.weight': [1024, 256, 1, 1],
    'detr.detr.input_proj.0.0.weight': [256, 512, 1, 1],
    'detr.detr.input_proj.3.0.weight': [256, 2048, 3, 3],
    [`${transformer}.level_embed`]: [4, 256],
    [`${transformer}.tgt_embed.weight`]: [900, 256],
    [`${fusion}.gamma_l`]: [768],
    [`${fusion}.attn.values_v_proj.weight`]: [2048, 256],
    [`${fusion}.attn.out_l_proj.weight`]: [768, 2048],
    [`${transformer}.encoder.layers.5.self_attn.sampling_offsets.weight`]: [256, 256],
    [`${transformer}.decoder.layers.5.cross_attn.attention_weights.weight`]: [128, 256],
    [`${transformer}.decoder.ref_point_head.layers.0.weight`]: [256, 512],
    'detr.detr.class_embed.5.dot_product_projection_text.weight': [256, 768],
    'detr.detr.class_embed.6.body.weight': [1, 256],
    'detr.detr.iou_head.5.weight': [1, 256],
    'detr.detr.bbox_embed.6.layers.2.weight': [4, 256],
    'detr.resizer.fc.weight': [256, 768],
  });
});

import { DetrForObjectDetection, sinePositions, type Weights } from '@deixis/models';
import { cat, replay, type Tensor } from '@deixis/runtime';
import { floats, inPeerLayout, prepared, randomWeights, transposed, upload, uploadWeights } from './arrays.js';
import { attentionFlops, Layers, layerFlops } from './layers.js';
import { backbone, backboneFlops, type ResNetSizes, stageSize, withNormsFolded } from './resnet.js';
import type { Ops, Values, Workload } from './workload.js';

export interface DetrSizes extends Record<'width' | 'heads' | 'inner' | 'layers' | 'queries' | 'labels', number> {
  backbone: ResNetSizes;
}

function detect<T>(ops: Ops<T>, tensors: Record<string, T>, sizes: DetrSizes): T {
  const layers = new Layers(ops, tensors, sizes.heads, 1e-5);
  const attend = (x: T, operands: T[], name: string): T =>
    layers.norm(layers.projectedAttention(operands, name), `${name}_layer_norm`, x);
  const attendToSelf = (x: T, positions: T, layer: string): T => {
    const placed = ops.add(x, positions);
    return attend(x, [placed, placed, x], `${layer}.self_attn`);
  };
  const feedForward = (x: T, layer: string): T =>
    layers.norm(layers.dense(layers.dense(x, `${layer}.fc1`, 'relu'), `${layer}.fc2`), `${layer}.final_layer_norm`, x);

  let memory = layers.dense(backbone(ops, tensors, 'model.backbone.conv_encoder.model', sizes.backbone), 'projection');
  for (let i = 0; i < sizes.layers; i++) {
    const layer = `model.encoder.layers.${i}`;
    memory = feedForward(attendToSelf(memory, tensors.positions, layer), layer);
  }
  const keys = ops.add(memory, tensors.positions);
  const queryPositions = tensors['model.query_position_embeddings.weight'];
  let x = tensors.zeros;
  for (let i = 0; i < sizes.layers; i++) {
    const layer = `model.decoder.layers.${i}`;
    x = attendToSelf(x, queryPositions, layer);
    x = feedForward(attend(x, [ops.add(x, queryPositions), keys, memory], `${layer}.encoder_attn`), layer);
  }
  x = layers.norm(x, 'model.decoder.layernorm');
  const hidden = layers.dense(layers.dense(x, 'bbox_predictor.layers.0', 'relu'), 'bbox_predictor.layers.1', 'relu');
  const boxes = ops.activate(layers.dense(hidden, 'bbox_predictor.layers.2'), 'sigmoid');
  return ops.concat([layers.dense(x, 'class_labels_classifier'), boxes], 2);
}

/** From a normalised picture to each query's logits and box. */
export function detrWorkload(sizes: DetrSizes, height: number, width: number): Workload {
  const { width: size, heads, inner, layers, queries } = sizes;
  const config = {
    backbone_config: { model_type: 'resnet', ...sizes.backbone },
    d_model: size,
    num_queries: queries,
    num_labels: sizes.labels,
    encoder_layers: layers,
    decoder_layers: layers,
    encoder_attention_heads: heads,
    decoder_attention_heads: heads,
    encoder_ffn_dim: inner,
    decoder_ffn_dim: inner,
  };
  const build = (weights: Weights): DetrForObjectDetection => new DetrForObjectDetection(weights, config);
  const inputs = { pixelValues: floats(1, [1, height, width, 3]) };
  const [rows, columns] = stageSize(height, width, sizes.backbone.depths.length - 1);
  const cells = rows * columns;
  const layerPair =
    layerFlops(size, inner, cells) + layerFlops(size, inner, queries) + attentionFlops(size, queries, cells);

  function peerWeights(): Record<string, Values> {
    const all = withNormsFolded(inPeerLayout(randomWeights(build)));
    const { 'model.input_projection.weight': filter, 'model.input_projection.bias': bias, ...others } = all;
    return {
      ...others,
      'projection.weight': transposed(filter),
      'projection.bias': bias,
      positions: { shape: [cells, size], data: sinePositions({ height: rows, width: columns, channels: size }) },
      zeros: { shape: [1, queries, size], data: new Float32Array(queries * size) },
    };
  }

  return {
    flops: backboneFlops(sizes.backbone, height, width) + layers * layerPair,
    deixis(rt) {
      const model = build(uploadWeights(rt, randomWeights(build)));
      const { pixelValues } = upload(rt, inputs);
      const forward = replay(rt, (pixels: Tensor) => {
        const { logits, predBoxes } = model.forward({ pixelValues: pixels });
        return cat([logits, predBoxes], { dim: 2 });
      });
      return prepared(rt, () => forward(pixelValues), [forward, model, pixelValues]);
    },
    program: () => ({ weights: peerWeights(), inputs, forward: (ops, tensors) => detect(ops, tensors, sizes) }),
  };
}

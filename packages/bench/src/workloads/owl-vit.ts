import { OwlViTForObjectDetection, type Weights } from '@deixis/models';
import { cat, replay, type Tensor } from '@deixis/runtime';
import { floats, inPeerLayout, integers, prepared, randomWeights, upload, uploadWeights } from './arrays.js';
import { Layers, layerFlops } from './layers.js';
import type { Ops, Values, Workload } from './workload.js';

/** Under the names of config.json. */
type TowerSizes = Record<'hidden_size' | 'intermediate_size' | 'num_attention_heads' | 'num_hidden_layers', number>;

export interface OwlViTSizes {
  vision: TowerSizes & { patch_size: number };
  text: TowerSizes & { vocab_size: number };
}

const EPS = 1e-5;
const [VISION, TEXT] = ['owlvit.vision_model', 'owlvit.text_model'];

function towerFlops(tower: TowerSizes, length: number): number {
  return tower.num_hidden_layers * layerFlops(tower.hidden_size, tower.intermediate_size, length);
}

function encode<T>(ops: Ops<T>, tensors: Record<string, T>, input: T, name: string, tower: TowerSizes): T {
  const layers = new Layers(ops, tensors, tower.num_attention_heads, EPS);
  let x = input;
  for (let i = 0; i < tower.num_hidden_layers; i++) {
    const layer = `${name}.encoder.layers.${i}`;
    const normed = layers.norm(x, `${layer}.layer_norm1`);
    x = ops.add(layers.projectedAttention([normed, normed, normed], `${layer}.self_attn`, name === TEXT), x);
    const inner = ops.activate(layers.dense(layers.norm(x, `${layer}.layer_norm2`), `${layer}.mlp.fc1`), 'quick-gelu');
    x = ops.add(layers.dense(inner, `${layer}.mlp.fc2`), x);
  }
  return x;
}

function ground<T>(
  ops: Ops<T>,
  tensors: Record<string, T>,
  { vision, text }: OwlViTSizes,
  patches: number,
  length: number,
): T {
  const layers = new Layers(ops, tensors, 1, EPS);
  const embeddings = (tower: string, name: string): T => tensors[`${tower}.embeddings.${name}`];
  const placed = (x: T, tower: string): T => ops.add(x, embeddings(tower, 'position_embedding.weight'));

  const words = placed(ops.embedding(tensors.inputIds, embeddings(TEXT, 'token_embedding.weight')), TEXT);
  const end = layers.norm(
    ops.narrow(encode(ops, tensors, words, TEXT, text), 1, length - 1, 1),
    `${TEXT}.final_layer_norm`,
  );
  const phrase = ops.normalize(layers.dense(end, 'owlvit.text_projection'));

  const patching = { stride: vision.patch_size, padding: 0 };
  const map = ops.conv2d(tensors.pixelValues, embeddings(VISION, 'patch_embedding.weight'), patching);
  const tokens = placed(ops.concat([embeddings(VISION, 'class_embedding'), ops.tokens(map)], 1), VISION);
  const encoded = encode(ops, tensors, layers.norm(tokens, `${VISION}.pre_layernorm`), VISION, vision);
  const hidden = layers.norm(encoded, `${VISION}.post_layernorm`);
  const features = layers.norm(ops.mul(ops.narrow(hidden, 1, 1, patches), ops.narrow(hidden, 1, 0, 1)), 'layer_norm');

  const classes = ops.normalize(layers.dense(features, 'class_head.dense0'));
  const cosines = ops.scale(ops.mean(ops.mul(classes, phrase), 2), text.hidden_size);
  const shifted = ops.add(cosines, layers.dense(features, 'class_head.logit_shift'));
  const logits = ops.add(
    ops.mul(shifted, ops.activate(layers.dense(features, 'class_head.logit_scale'), 'elu')),
    shifted,
  );
  const inner = [0, 1].reduce((x, i) => ops.gelu(layers.dense(x, `box_head.dense${i}`), 'none'), features);
  const boxes = ops.activate(ops.add(layers.dense(inner, 'box_head.dense2'), tensors.boxBias), 'sigmoid');
  return ops.concat([logits, boxes], 2);
}

/** From a normalised picture and one phrase of `length` tokens to each patch's logit and box. */
export function owlViTWorkload(sizes: OwlViTSizes, side: number, length: number): Workload {
  const { vision, text } = sizes;
  const config = {
    vision_config: { ...vision, image_size: side },
    text_config: { ...text, max_position_embeddings: length },
    projection_dim: text.hidden_size,
  };
  const build = (weights: Weights): OwlViTForObjectDetection => new OwlViTForObjectDetection(weights, config);
  const inputs = {
    pixelValues: floats(1, [1, side, side, 3]),
    inputIds: integers(2, [1, length], text.vocab_size - 1),
  };
  // The token that ends a text has the highest id.
  inputs.inputIds.data[length - 1] = text.vocab_size - 1;
  const grid = side / vision.patch_size;
  const width = vision.hidden_size;
  const perPatch = 2 * width * (3 * vision.patch_size ** 2 + 2 * width + text.hidden_size);

  function peerWeights(): Record<string, Values> {
    const weights = inPeerLayout(randomWeights(build));
    weights[`${VISION}.embeddings.class_embedding`].shape = [1, 1, width];
    const cells = Array.from({ length: grid ** 2 }, (_, patch) => [
      (patch % grid) + 1,
      Math.floor(patch / grid) + 1,
      1,
      1,
    ]);
    const data = Float32Array.from(cells.flat(), (cell) => Math.log((cell / grid + 1e-4) / (1 + 1e-4 - cell / grid)));
    return { ...weights, boxBias: { shape: [grid ** 2, 4], data } };
  }

  return {
    flops: towerFlops(vision, grid ** 2 + 1) + towerFlops(text, length) + grid ** 2 * perPatch,
    deixis(rt) {
      const model = build(uploadWeights(rt, randomWeights(build)));
      const { pixelValues, inputIds } = upload(rt, inputs);
      const forward = replay(rt, (pixels: Tensor, ids: Tensor) => {
        const { logits, predBoxes } = model.forward({ pixelValues: pixels, inputIds: ids });
        return cat([logits, predBoxes], { dim: 2 });
      });
      return prepared(rt, () => forward(pixelValues, inputIds), [forward, model, pixelValues, inputIds]);
    },
    program: () => ({
      weights: peerWeights(),
      inputs,
      forward: (ops, tensors) => ground(ops, tensors, sizes, grid ** 2, length),
    }),
  };
}

import {
  add,
  exp,
  matmul,
  minimum,
  mul,
  normalize,
  relu,
  reshape,
  sigmoid,
  type Tensor,
  transpose,
} from '@deixis/runtime';
import type { PreparedImage } from '../images/preprocess.js';
import { LayerNorm, Linear } from '../layers/basic.js';
import { Mlp } from '../layers/detr.js';
import type { Grounder, GrounderOutputs } from '../pipelines/detectors.js';
import type { Weights } from '../weights/weights.js';
import { ClipTextTower, ClipVisionTower } from './clip.js';
import { count, type ModelConfig } from './config.js';
import { Model } from './model.js';

export interface OwlViTInputs {
  /** [B, side, side, 3] */
  pixelValues: Tensor;
  /** [B × queries, T]: each picture's queries in turn, padded on the right. */
  inputIds: Tensor;
}

export interface OwlViTOutputs {
  /** [B, patches, queries] */
  logits: Tensor;
  /** [B, patches, 4]: centres and sizes, as shares of the picture. */
  predBoxes: Tensor;
  /** [B, queries, D], of unit length. */
  textEmbeds: Tensor;
  /** [B, patches, D], of unit length. */
  classEmbeds: Tensor;
}

/** A patch's logit for a query is `(cosine + shift) × scale`; those two are [B, patches, 1]. */
type PatchFeatures = Record<'classEmbeds' | 'shift' | 'scale' | 'predBoxes', Tensor>;

/** [grid², 4]: the logits of a box the size of each patch, centred on its far corner. */
function boxBias(grid: number): number[] {
  const logit = (cells: number): number => Math.log(cells / grid + 1e-4) - Math.log1p(1e-4 - cells / grid);
  const boxOf = (patch: number): number[] => [(patch % grid) + 1, Math.floor(patch / grid) + 1, 1, 1].map(logit);
  return Array.from({ length: grid ** 2 }, (_, patch) => boxOf(patch)).flat();
}

/** OWL-ViT (Minderer et al., 2022): each of CLIP's patches predicts a box, and is scored against any text. */
export class OwlViTForObjectDetection extends Model<OwlViTInputs, OwlViTOutputs> implements Grounder<PatchFeatures> {
  readonly threshold = 0.1;
  readonly iouThreshold = 0.3;
  readonly independentQueries = true;
  readonly maxTokens: number;
  private readonly text: ClipTextTower;
  private readonly textProjection: Linear;
  private readonly vision: ClipVisionTower;
  private readonly norm: LayerNorm;
  private readonly classProjection: Linear;
  private readonly logitShift: Linear;
  private readonly logitScale: Linear;
  private readonly boxHead: Mlp;

  constructor(weights: Weights, config: ModelConfig) {
    super(weights, config);
    this.text = new ClipTextTower(weights.at('owlvit.text_model'), { ...(config.text_config as ModelConfig) });
    this.vision = new ClipVisionTower(weights.at('owlvit.vision_model'), { ...(config.vision_config as ModelConfig) });
    this.maxTokens = this.text.maxTokens;
    const { hiddenSize: size, layerNormEps } = this.vision.settings;
    const [textSize, shared] = [this.text.settings.hiddenSize, count(config, 'projection_dim', 512)];
    this.textProjection = new Linear(weights.at('owlvit.text_projection'), textSize, shared, { bias: false });
    this.norm = new LayerNorm(weights.at('layer_norm'), size, layerNormEps);
    this.classProjection = new Linear(weights.at('class_head.dense0'), size, shared);
    this.logitShift = new Linear(weights.at('class_head.logit_shift'), size, 1);
    this.logitScale = new Linear(weights.at('class_head.logit_scale'), size, 1);
    const boxWeights = weights.at('box_head').renamed((name) => name.replace('layers.', 'dense'));
    this.boxHead = new Mlp(boxWeights, [size, size, size, 4], 'gelu');
  }

  encodeImage({ pixelValues }: Pick<PreparedImage, 'pixelValues'>): PatchFeatures {
    const { runtime } = pixelValues;
    const { grid } = this.vision;
    return runtime.scope(() => {
      const { whole, patches } = this.vision.forward(pixelValues);
      const features = this.norm.forward(mul(patches, whole));
      const steepness = this.logitScale.forward(features);
      const residual = runtime.tensor(boxBias(grid), [grid ** 2, 4]);
      return {
        classEmbeds: normalize(this.classProjection.forward(features)),
        shift: this.logitShift.forward(features),
        // ELU, plus 1.
        scale: add(relu(steepness), exp(minimum(steepness, 0))),
        predBoxes: sigmoid(this.boxHead.forward(features, { residual })),
      };
    });
  }

  forward({ pixelValues, inputIds }: OwlViTInputs): OwlViTOutputs {
    if (!pixelValues || !inputIds) throw new TypeError('OWL-ViT takes { pixelValues, inputIds }.');
    return pixelValues.runtime.scope(() => this.compare(this.encodeImage({ pixelValues }), inputIds));
  }

  ground(features: PatchFeatures, { inputIds }: { inputIds: Tensor }): GrounderOutputs {
    return inputIds.runtime.scope(() => {
      const { logits, predBoxes } = this.compare(features, inputIds);
      return { boxes: predBoxes, scores: sigmoid(transpose(reshape(logits, logits.shape.slice(1)))) };
    });
  }

  private compare({ classEmbeds, shift, scale, predBoxes }: PatchFeatures, inputIds: Tensor): OwlViTOutputs {
    const [batch, , size] = classEmbeds.shape;
    const textEmbeds = reshape(normalize(this.textProjection.forward(this.text.forward(inputIds))), [batch, -1, size]);
    const logits = mul(add(matmul(classEmbeds, textEmbeds, { transposeB: true }), shift), scale);
    return { logits, predBoxes, textEmbeds, classEmbeds };
  }
}

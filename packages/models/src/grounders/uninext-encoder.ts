import { add, cat, embedding, mul, reshape, type Tensor } from '@deixis/runtime';
import { ResNet } from '../architectures/resnet.js';
import { type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import { Conv2d, GroupNorm } from '../layers/convolution.js';
import type { Mlp } from '../layers/detr.js';
import type { Weights } from '../weights/weights.js';
import { cellPositions, cellTable, type Level, levelOf } from './cells.js';
import { type DeformableConfig, DeformableEncoderLayer, type Sampling } from './deformable.js';
import { logit } from './denoising.js';
import type { ImageBatch } from './grounder.js';
import type { GrounderSettings } from './settings.js';
import { boxHead, validRatios } from './uninext-decoder.js';

export interface UninextSettings extends GrounderSettings, DeformableConfig {
  groups: number;
  /** The side of the box that a cell of the finest level proposes. It doubles with each level. */
  proposalSize: number;
}

/** What follows from the pictures alone. */
export type UninextFeatures = {
  /** [B, cells, H] */
  cells: Tensor;
  levels: Level[];
  sampling: Sampling;
  /** Each cell's proposal, as logits [B or 1, cells, 4], and whether it may be used, [B or 1, cells, 1]. */
  proposals: Tensor;
  usable: Tensor;
};

/** Stands in for an infinite logit. */
const UNUSABLE = 1e4;

/** From pixels to the cells of several feature maps, then from fused cells to a box and a score for each. */
export class UninextEncoder {
  private readonly backbone: ResNet;
  private readonly projections: { convolution: Conv2d; norm: GroupNorm }[];
  private readonly levelEmbedding: Tensor;
  private readonly layers: DeformableEncoderLayer[];
  private readonly output: Linear;
  private readonly outputNorm: LayerNorm;
  private readonly scoreHead: Linear;
  private readonly boxHead: Mlp;

  constructor(
    weights: Weights,
    private readonly settings: UninextSettings,
  ) {
    const { hiddenSize: width, levels, decoderLayers } = settings;
    const transformer = weights.at('transformer');
    this.backbone = new ResNet(weights.at('backbone.0.backbone'), { ...settings.backbone, naming: 'detectron2' });
    this.projections = this.tapped(this.backbone.channels).map((channels, level) => {
      const named = weights.at(`input_proj.${level}.0`);
      return {
        convolution:
          level < levels - 1
            ? new Conv2d(named, channels, width, 1)
            : new Conv2d(named, channels, width, 3, { stride: 2, padding: 1 }),
        norm: new GroupNorm(weights.at(`input_proj.${level}.1`), settings.groups, width),
      };
    });
    this.levelEmbedding = transformer.get('level_embed', [levels, width], { std: 1 });
    this.layers = Array.from(
      { length: settings.encoderLayers },
      (_, index) => new DeformableEncoderLayer(transformer.at(`encoder.layers.${index}`), settings),
    );
    this.output = new Linear(transformer.at('enc_output'), width, width);
    this.outputNorm = new LayerNorm(transformer.at('enc_output_norm'), width, 1e-5);
    this.scoreHead = new Linear(weights.at(`class_embed.${decoderLayers}.body`), width, 1);
    this.boxHead = boxHead(weights.at(`bbox_embed.${decoderLayers}`), width);
  }

  features(images: ImageBatch): UninextFeatures {
    const rt = images.pixelValues.runtime;
    const { hiddenSize: width, proposalSize } = this.settings;
    return rt.scope(() => {
      const maps = this.tapped(this.backbone.forward(images.pixelValues)).map((stage, level) => {
        const { convolution, norm } = this.projections[level];
        return norm.forward(convolution.forward(stage));
      });
      const levels = maps.map((map) => levelOf(images, map));
      const ratios = validRatios(levels);
      const table = (describe: Parameters<typeof cellTable>[3]): Tensor =>
        cellTable(rt, levels, ratios.length, describe);
      const proposal = ({ x, y, level }: { x: number; y: number; level: number }): number[] | undefined => {
        const box = [x, y, proposalSize * 2 ** level, proposalSize * 2 ** level];
        return box.every((value) => value > 0.01 && value < 0.99) ? box : undefined;
      };
      const levelIds = Int32Array.from(levels.flatMap(({ height, width }, id) => Array(height * width).fill(id)));
      const centres = table(({ x, y, picture }) => ratios[picture].flatMap(([across, down]) => [x * across, y * down]));
      const reach = levels.flatMap((level) => [1 / level.width, 1 / level.height]);
      const padded = ratios.flat(2).some((ratio) => ratio < 1);
      return {
        cells: cat(
          maps.map((map) => reshape(map, [map.shape[0], -1, width])),
          { dim: 1 },
        ),
        levels,
        sampling: {
          positions: add(cellPositions(rt, levels, width, 0.5), embedding(rt.tensor(levelIds), this.levelEmbedding)),
          centres: reshape(centres, [ratios.length, -1, 1, levels.length, 1, 2]),
          reach: rt.tensor(reach, [levels.length, 1, 2]),
          shapes: levels.map((level) => [level.height, level.width]),
          mask: padded ? table(({ padding }) => [padding ? 0 : 1]) : undefined,
        },
        proposals: table((cell) => proposal(cell)?.map(logit) ?? Array(4).fill(UNUSABLE)),
        usable: table((cell) => [proposal(cell) ? 1 : 0]),
      };
    });
  }

  /** `memory` is [B, cells, H], `logits` [B, cells, 1] and `boxLogits` [B, cells, 4]. */
  forward(
    fused: Tensor,
    { sampling, proposals, usable }: UninextFeatures,
    { training }: ForwardOptions,
  ): { memory: Tensor; logits: Tensor; boxLogits: Tensor } {
    return fused.runtime.scope(() => {
      const memory = this.layers.reduce((x, layer) => {
        const next = layer.forward(x, { ...sampling, training });
        if (x !== fused) x.dispose();
        return next;
      }, fused);
      const encoded = this.outputNorm.forward(this.output.forward(mul(memory, usable)));
      const boxLogits = this.boxHead.forward(encoded, { residual: proposals });
      return { memory, logits: this.scoreHead.forward(encoded), boxLogits };
    });
  }

  /** The backbone's stage behind each level. The last stage serves twice. */
  private tapped<Stage>(stages: Stage[]): Stage[] {
    return [...stages.slice(1 - this.settings.levels), ...stages.slice(-1)];
  }
}

import { maxPool2d, type Tensor, upsampleNearest } from '@deixis/runtime';
import { Conv2d } from '../layers/convolution.js';
import type { Weights } from '../weights/weights.js';

/** Lin et al.'s feature pyramid network, under Detectron2's names. */
export class FeaturePyramid {
  /** One more than it was given: the last level subsamples the one before it. */
  readonly strides: number[];
  private readonly levels: { lateral: Conv2d; output: Conv2d }[];

  constructor(weights: Weights, below: { channels: readonly number[]; strides: readonly number[] }, channels: number) {
    this.strides = [...below.strides, 2 * below.strides[below.strides.length - 1]];
    this.levels = below.channels.map((width, at) => {
      const level = Math.log2(below.strides[at]);
      return {
        lateral: new Conv2d(weights.at(`fpn_lateral${level}`), width, channels, 1, { std: width ** -0.5 }),
        output: new Conv2d(weights.at(`fpn_output${level}`), channels, channels, 3, {
          padding: 1,
          std: (9 * channels) ** -0.5,
        }),
      };
    });
  }

  /** Takes and gives [N, H, W, C] maps, finest first. */
  forward(stages: readonly Tensor[]): Tensor[] {
    return stages[0].runtime.scope(() => {
      const maps: Tensor[] = [];
      let above: Tensor | undefined;
      for (const [at, { lateral, output }] of [...this.levels.entries()].reverse()) {
        const side = lateral.forward(stages[at]);
        above = above ? upsampleNearest(above, { size: [side.shape[1], side.shape[2]], residual: side }) : side;
        maps[at] = output.forward(above);
      }
      return [...maps, maxPool2d(maps[maps.length - 1], { kernelSize: 1, stride: 2 })];
    });
  }
}

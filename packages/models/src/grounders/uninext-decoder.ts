import { add, detach, div, exp, matmul, mul, narrow, reshape, sigmoid, sin, type Tensor } from '@deixis/runtime';
import { Linear } from '../layers/basic.js';
import { Mlp } from '../layers/detr.js';
import type { Weights } from '../weights/weights.js';
import type { Level } from './cells.js';
import { type DeformableConfig, DeformableDecoderLayer, type Sampling, startFlat } from './deformable.js';
import { LOGIT_LIMIT } from './denoising.js';
import { clamp } from './fusion.js';

export interface Queries {
  /** [B, queries, H] */
  contents: Tensor;
  /** [B, queries, 4] */
  boxLogits: Tensor;
  /** [queries, queries], added to self-attention's scores. */
  barriers?: Tensor;
}

export interface DecoderContext extends Pick<Sampling, 'shapes' | 'mask' | 'training'> {
  memory: Tensor;
  levels: Level[];
  /** [B, 1, H'], of unit length. */
  sentence: Tensor;
}

/** One layer's answer: [B, queries, 1], but for the boxes. */
export type Decoded = { logits: Tensor; iouLogits: Tensor; boxes: Tensor };

/** It gives a shift of a box's logits, which at first is none. */
export function boxHead(weights: Weights, width: number): Mlp {
  startFlat(weights.at('layers.2'), width, 4);
  return new Mlp(weights, [width, width, width, 4]);
}

/** [picture][level]: the shares of the width and the height that are not padding. */
export function validRatios(levels: Level[]): number[][][] {
  return levels[0].valid.map((_, picture) =>
    levels.map(({ width, height, valid }) => [valid[picture].width / width, valid[picture].height / height]),
  );
}

/** Gives `channels` sines and cosines of each of a box's y, x, width and height, in two launches. */
function boxSines(like: Tensor, ratios: number[][], channels: number): (boxes: Tensor) => Tensor {
  const columns = Array.from({ length: 4 * channels }, (_, column) => column);
  const frequencies = ratios.flatMap((ratio) =>
    [1, 0, 2, 3].flatMap((block, coordinate) =>
      columns.map((column) => {
        if (Math.floor(column / channels) !== block) return 0;
        return (2 * Math.PI * ratio[coordinate % 2]) / 1e4 ** (((column % channels) - (column % 2)) / channels);
      }),
    ),
  );
  const matrix = like.runtime.tensor(frequencies, [ratios.length, 4, columns.length]);
  const bias = like.runtime.tensor(columns.map((column) => ((column % 2) * Math.PI) / 2));
  return (boxes) => sin(matmul(boxes, matrix, { bias }));
}

/** How well a query fits the sentence. */
class RetrievalHead {
  private readonly projection: Linear;
  private readonly logScale: Tensor;
  private readonly textBias: Tensor;
  private readonly bias: Tensor;

  constructor(weights: Weights, width: number, textWidth: number) {
    this.projection = new Linear(weights.at('dot_product_projection_text'), textWidth, width);
    this.logScale = weights.get('log_scale', [1], 'zeros');
    this.textBias = weights.get('bias_lang', [textWidth], 'zeros');
    this.bias = weights.get('bias0', [1], 'zeros');
  }

  forward(x: Tensor, sentence: Tensor): Tensor {
    return x.runtime.scope(() => {
      const prompt = div(this.projection.forward(mul(sentence, 0.5)), exp(this.logScale));
      const residual = matmul(sentence, reshape(this.textBias, [-1, 1]), { bias: this.bias });
      return matmul(x, prompt, { transposeB: true, residual });
    });
  }
}

/** Each layer looks around its queries' boxes, and refines them. */
export class UninextDecoder {
  private readonly positionHead: Mlp;
  private readonly layers: { layer: DeformableDecoderLayer; box: Mlp; retrieval: RetrievalHead; iou: Linear }[];

  constructor(
    weights: Weights,
    private readonly config: DeformableConfig & { decoderLayers: number },
    textWidth: number,
  ) {
    const { hiddenSize: width } = config;
    this.positionHead = new Mlp(weights.at('transformer.decoder.ref_point_head'), [2 * width, width, width]);
    this.layers = Array.from({ length: config.decoderLayers }, (_, index) => ({
      layer: new DeformableDecoderLayer(weights.at(`transformer.decoder.layers.${index}`), config),
      box: boxHead(weights.at(`bbox_embed.${index}`), width),
      retrieval: new RetrievalHead(weights.at(`class_embed.${index}`), width, textWidth),
      iou: new Linear(weights.at(`iou_head.${index}`), width, 1),
    }));
  }

  /** The last layer's answer, or with `everyLayer` each one's. */
  forward({ contents, boxLogits, barriers }: Queries, context: DecoderContext, everyLayer: boolean): Decoded[] {
    const rt = contents.runtime;
    const { hiddenSize, levels, points } = this.config;
    const { memory, sentence, shapes, mask, training } = context;
    return rt.scope(() => {
      const ratios = validRatios(context.levels);
      const finest = ratios.map(([ratio]) => ratio);
      const sines = boxSines(contents, finest, hiddenSize / 2);
      const toCentres = rt.tensor(ratios.flat(2), [ratios.length, 1, 1, levels, 1, 2]);
      const toReach = div(toCentres, 2 * points);
      const pair = (boxes: Tensor, first: number): Tensor =>
        reshape(narrow(boxes, 2, first, 2), [...boxes.shape.slice(0, 2), 1, 1, 1, 2]);

      const answers: Decoded[] = [];
      let [x, reference]: Tensor[] = [contents, sigmoid(boxLogits)];
      let taught = clamp(boxLogits, LOGIT_LIMIT);
      let given = taught;
      for (const [index, { layer, box, retrieval, iou }] of this.layers.entries()) {
        const positions = this.positionHead.forward(sines(reference));
        const [centres, reach] = [mul(pair(reference, 0), toCentres), mul(pair(reference, 2), toReach)];
        x = layer.forward(x, memory, { positions, centres, reach, shapes, mask, training }, barriers);
        // "Look forward twice": a box's loss teaches its own shift and the one before, but none earlier.
        const shift = box.forward(x);
        const boxes = sigmoid(add(shift, taught));
        const last = index === this.layers.length - 1;
        if (everyLayer || last)
          answers.push({ logits: retrieval.forward(x, sentence), iouLogits: iou.forward(x), boxes });
        if (last) break;
        taught = clamp(add(shift, given), LOGIT_LIMIT);
        [given, reference] = [detach(taught), detach(boxes)];
      }
      return answers;
    });
  }
}

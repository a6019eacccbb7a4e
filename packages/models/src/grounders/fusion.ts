import {
  add,
  matmul,
  maximum,
  minimum,
  mul,
  permute,
  reshape,
  softmax,
  sub,
  sum,
  type Tensor,
  transpose,
} from '@deixis/runtime';
import { drop, type ForwardOptions, LayerNorm, Linear } from '../layers/basic.js';
import type { Weights } from '../weights/weights.js';

export interface FusionConfig {
  imageWidth: number;
  textWidth: number;
  /** Of all heads together. */
  innerWidth: number;
  heads: number;
  dropout: number;
}

const SCORE_LIMIT = 50_000;
const HIDDEN = 1e30;

export const clamp = (x: Tensor, limit: number): Tensor => minimum(maximum(x, -limit), limit);

/** One stream's weights. `side` is `v` for vision and `l` for language. */
class Stream {
  readonly norm: LayerNorm;
  readonly projection: Linear;
  readonly values: Linear;
  readonly output: Linear;
  readonly gamma: Tensor;

  constructor(weights: Weights, side: string, width: number, innerWidth: number) {
    this.norm = new LayerNorm(weights.at(`layer_norm_${side}`), width, 1e-5);
    this.projection = new Linear(weights.at(`attn.${side}_proj`), width, innerWidth);
    this.values = new Linear(weights.at(`attn.values_${side}_proj`), width, innerWidth);
    this.output = new Linear(weights.at(`attn.out_${side}_proj`), innerWidth, width);
    this.gamma = weights.get(`gamma_${side}`, [width], { mean: 1 / 6, std: 0 });
  }
}

/**
 * UNINEXT's early fusion: the picture's cells and the text's tokens attend to each other through one score matrix.
 *
 * As published, each of some 20,000 cells is widened to 2,048 values, three times over. Matrix products associate,
 * so here the picture's three projections are applied on the side of the few tokens, and no cell is ever widened.
 */
export class EarlyFusion {
  private readonly image: Stream;
  private readonly text: Stream;

  constructor(
    weights: Weights,
    private readonly config: FusionConfig,
  ) {
    this.image = new Stream(weights, 'v', config.imageWidth, config.innerWidth);
    this.text = new Stream(weights, 'l', config.textWidth, config.innerWidth);
  }

  /** `image` is [B, N, H], `text` [B, T, H'], and `mask` [B, T] of `f32`. */
  forward(image: Tensor, text: Tensor, mask: Tensor, options: ForwardOptions): { image: Tensor; text: Tensor } {
    const rt = image.runtime;
    const { heads, innerWidth, imageWidth, dropout } = this.config;
    const [[batch, count], length, size] = [image.shape, text.shape[1], innerWidth / heads];
    // A head's weights meet the whole batch as [heads, B × T, n]; a picture meets all heads as [B, heads × T, n].
    const splitHeads = (x: Tensor): Tensor => transpose(reshape(x, [-1, heads, size]), 0, 1);
    const swap = (x: Tensor, outer: number, inner: number): Tensor =>
      reshape(permute(reshape(x, [outer, inner, length, -1]), [1, 0, 2, 3]), [inner, outer * length, -1]);
    const weightOf = ({ weight }: Linear): Tensor => reshape(weight, [heads, size, imageWidth]);
    const biasOf = ({ bias }: Linear): Tensor => reshape(bias as Tensor, [heads, 1, size]);

    return rt.scope(() => {
      const [cells, tokens] = [this.image.norm.forward(image), this.text.norm.forward(text)];
      const scores = rt.scope(() => {
        const keys = mul(splitHeads(this.text.projection.forward(tokens)), size ** -0.5);
        const folded = swap(matmul(keys, weightOf(this.image.projection)), heads, batch);
        const offsets = swap(sum(mul(keys, biasOf(this.image.projection)), { dim: -1 }), heads, batch);
        return clamp(add(matmul(folded, cells, { transposeB: true }), offsets), SCORE_LIMIT); // [B, heads × T, N]
      });
      const read = rt.scope(() => {
        const hidden = reshape(mul(sub(mask, 1), HIDDEN), [batch, 1, 1, length]);
        const shares = softmax(add(reshape(transpose(scores), [batch, count, heads, length]), hidden));
        const output = reshape(transpose(this.image.output.weight), [heads, size, imageWidth]);
        const values = swap(matmul(splitHeads(this.text.values.forward(tokens)), output), heads, batch);
        const { bias } = this.image.output;
        return matmul(reshape(drop(shares, dropout, options), [batch, count, -1]), values, { bias });
      });
      const seen = rt.scope(() => {
        const shares = drop(softmax(scores), dropout, options);
        // Under dropout a token's shares do not add up to 1, and the bias counts as often as they do.
        const residual = mul(swap(sum(shares, { dim: -1 }), batch, heads), biasOf(this.image.values));
        const mixed = swap(matmul(shares, cells), batch, heads);
        const values = matmul(mixed, weightOf(this.image.values), { transposeB: true, residual });
        return this.text.output.forward(reshape(transpose(values, 0, 1), [batch, length, innerWidth]));
      });
      return { image: add(cells, mul(read, this.image.gamma)), text: add(tokens, mul(seen, this.text.gamma)) };
    });
  }
}

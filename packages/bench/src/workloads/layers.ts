import type { Ops } from './workload.js';

/** Transformer layers in a peer's operations, with weights under transformers' names. */
export class Layers<T> {
  constructor(
    private readonly ops: Ops<T>,
    private readonly tensors: Record<string, T>,
    private readonly heads: number,
    private readonly eps = 1e-12,
  ) {}

  dense(x: T, name: string, activation?: 'relu'): T {
    return this.ops.dense(x, this.tensors[`${name}.weight`], this.tensors[`${name}.bias`], activation);
  }

  /** Attention under the names that DETR and CLIP have. */
  projectedAttention([query, key, value]: T[], name: string, causal?: boolean): T {
    const [q, k, v] = [
      this.dense(query, `${name}.q_proj`),
      this.dense(key, `${name}.k_proj`),
      this.dense(value, `${name}.v_proj`),
    ];
    return this.dense(this.ops.attention(q, k, v, { heads: this.heads, causal }), `${name}.out_proj`);
  }

  norm(x: T, name: string, residual?: T): T {
    const { tensors, eps } = this;
    return this.ops.layerNorm(x, { weight: tensors[`${name}.weight`], bias: tensors[`${name}.bias`], eps, residual });
  }

  embeddings(ids: T, length: number): T {
    const { ops } = this;
    const table = (name: string): T => this.tensors[`embeddings.${name}_embeddings.weight`];
    const places = ops.add(ops.narrow(table('position'), 0, 0, length), ops.narrow(table('token_type'), 0, 0, 1));
    return this.norm(ops.add(ops.embedding(ids, table('word')), places), 'embeddings.LayerNorm');
  }

  attention(x: T, name: string, context = x, projections = 'self'): T {
    const project = (from: T, part: string): T => this.dense(from, `${name}.${projections}.${part}`);
    const attended = this.ops.attention(project(x, 'query'), project(context, 'key'), project(context, 'value'), {
      heads: this.heads,
    });
    return this.output(attended, `${name}.output`, x);
  }

  feedForward(x: T, intermediate: string, output: string): T {
    return this.output(this.ops.gelu(this.dense(x, `${intermediate}.dense`), 'none'), output, x);
  }

  encoder(input: T, name: string, depth: number): T {
    let x = input;
    for (let i = 0; i < depth; i++) {
      const layer = `${name}.${i}`;
      x = this.feedForward(this.attention(x, `${layer}.attention`), `${layer}.intermediate`, `${layer}.output`);
    }
    return x;
  }

  private output(x: T, name: string, residual: T): T {
    return this.norm(this.dense(x, `${name}.dense`), `${name}.LayerNorm`, residual);
  }
}

/** The multiplications and additions of attention and its projections. */
export function attentionFlops(hidden: number, queries: number, keys: number): number {
  return 4 * hidden * ((queries + keys) * hidden + queries * keys);
}

/** Those of a whole layer, on one sequence. */
export function layerFlops(hidden: number, intermediate: number, length: number): number {
  return attentionFlops(hidden, length, length) + 4 * length * hidden * intermediate;
}

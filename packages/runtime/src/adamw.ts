import { adamWKernel, copyKernel } from '@deixis/kernels';
import { partOf } from './gpu/memory.js';
import { checkOperandShape, checkType } from './ops/checks.js';
import { cat } from './ops/layout.js';
import { reduceTo } from './ops/primitives.js';
import { reshape } from './ops/views.js';
import type { Tensor } from './tensor.js';

/** A number, or one for each parameter name. */
export type PerParameter = number | ((name: string) => number);

export interface AdamWOptions {
  lr?: PerParameter;
  betas?: readonly [number, number];
  eps?: number;
  weightDecay?: PerParameter;
  /** Scales the gradients down where their joint norm is above this. */
  maxGradNorm?: number;
}

const MOMENTS = ['mean', 'variance'];

function valueFor(setting: PerParameter, name: string): number {
  return typeof setting === 'number' ? setting : setting(name);
}

function squaredNormOf(gradients: Tensor[]): Tensor {
  const squares = gradients.map((gradient) => {
    const flat = reshape(gradient, [gradient.size]);
    return reduceTo(flat, [1], { factor: flat });
  });
  return reduceTo(cat(squares), [1]);
}

/** One page as a tensor of its own: the update has too many operands to bind all their pages at once. */
function pageOf({ runtime, memory }: Tensor, page: number): Tensor {
  const bytes = Math.min(runtime.pageBytes, memory.bytes - page * runtime.pageBytes);
  return runtime.view(partOf(memory, { bytes, blocks: [memory.blocks[page]] }), [bytes / 4], 'f32');
}

/** As `torch.optim.AdamW` with `clip_grad_norm_`, but for one step count that all parameters share. */
export class AdamW {
  steps = 0;
  private readonly moments = new Map<string, Tensor>();

  constructor(
    private readonly parameters: ReadonlyMap<string, Tensor>,
    private readonly options: AdamWOptions = {},
  ) {
    checkType('AdamW', 'f32', ...parameters.values());
    for (const [name, { runtime, shape }] of parameters) {
      for (const moment of MOMENTS) this.moments.set(`${name}.${moment}`, runtime.full(shape, 0, 'exact').keep());
    }
  }

  /** Updates in place the parameters that have a gradient. `lrScale` multiplies every learning rate. */
  step(gradients: ReadonlyMap<string, Tensor>, { lrScale = 1 }: { lrScale?: number } = {}): void {
    const { lr = 1e-3, betas = [0.9, 0.999], eps = 1e-8, weightDecay = 0.01, maxGradNorm: maxNorm } = this.options;
    // A tied weight has its whole gradient under each of its names, and takes one step.
    const seen = new Set<Tensor>();
    const updates = [...gradients].flatMap(([name, grad]) => {
      const weight = this.parameters.get(name);
      if (!weight) throw new Error(`AdamW has no parameter "${name}"`);
      if (seen.has(weight)) return [];
      seen.add(weight);
      checkOperandShape('AdamW', `the gradient of ${name}`, grad, weight.shape);
      const moments = MOMENTS.map((moment) => this.moments.get(`${name}.${moment}`) as Tensor);
      return { name, tensors: [grad, weight, ...moments] };
    });
    const step = ++this.steps;
    const runtime = updates[0]?.tensors[0].runtime;
    runtime?.scope(() => {
      const squaredNorm = maxNorm === undefined ? undefined : squaredNormOf(updates.map(({ tensors: [grad] }) => grad));
      for (const { name, tensors } of updates) {
        const settings = {
          step,
          betas,
          eps,
          maxNorm,
          lr: lrScale * valueFor(lr, name),
          weightDecay: valueFor(weightDecay, name),
        };
        for (const page of tensors[0].memory.blocks.keys()) {
          const [grad, weight, mean, variance] = tensors.map((tensor) => pageOf(tensor, page));
          runtime.launch(adamWKernel, { size: grad.size, ...settings }, { grad, squaredNorm, weight, mean, variance });
        }
      }
    });
  }

  /** The moments, as `NAME.mean` and `NAME.variance`. They stay the optimizer's. */
  state(): Map<string, Tensor> {
    return new Map(this.moments);
  }

  /** Copies the moments from `state`, whose tensors stay the caller's. */
  restore(state: ReadonlyMap<string, Tensor>, steps: number): void {
    for (const [name, { shape }] of this.moments) {
      if (!state.has(name)) throw new Error(`The optimizer's saved state lacks "${name}"`);
      checkOperandShape('AdamW', name, state.get(name), shape);
    }
    for (const [name, out] of this.moments) {
      const x = state.get(name);
      if (x !== out) out.runtime.launch(copyKernel, { shape: out.shape }, { x, out });
    }
    this.steps = steps;
  }

  dispose(): void {
    for (const moment of this.moments.values()) moment.dispose();
  }
}

import { adamWKernel, copyKernel, sgdKernel } from '@deixis/kernels';
import { partOf } from './gpu/memory.js';
import { checkOperandShape, checkType } from './ops/checks.js';
import { cat } from './ops/layout.js';
import { reduceTo } from './ops/primitives.js';
import { reshape } from './ops/views.js';
import type { Tensor } from './tensor.js';

/** A number, or one for each parameter name. */
export type PerParameter = number | ((name: string) => number);

export interface OptimizerOptions {
  lr?: PerParameter;
  weightDecay?: PerParameter;
  /** Scales the gradients down where their joint norm is above this. */
  maxGradNorm?: number;
}

export interface AdamWOptions extends OptimizerOptions {
  betas?: readonly [number, number];
  eps?: number;
  /** False gives BertAdam's update. */
  biasCorrection?: boolean;
}

export interface SGDOptions extends OptimizerOptions {
  momentum?: number;
}

/** What every update kernel is told of one page of one parameter. */
interface Update {
  size: number;
  lr: number;
  weightDecay: number;
  maxNorm?: number;
}

type Operands = { weight: Tensor } & Record<string, Tensor | undefined>;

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

/** One page as a tensor of its own: an update has too many operands to bind all their pages at once. */
function pageOf({ runtime, memory }: Tensor, page: number): Tensor {
  const bytes = Math.min(runtime.pageBytes, memory.bytes - page * runtime.pageBytes);
  return runtime.view(partOf(memory, { bytes, blocks: [memory.blocks[page]] }), [bytes / 4], 'f32');
}

/** Overwrites each of `targets` in place with the tensor of its name in `sources`, which stay the caller's. */
export function assign(targets: ReadonlyMap<string, Tensor>, sources: ReadonlyMap<string, Tensor>): void {
  for (const [name, { shape }] of targets) {
    if (!sources.has(name)) throw new Error(`The saved state lacks "${name}"`);
    checkOperandShape('assign', name, sources.get(name), shape);
  }
  for (const [name, out] of targets) {
    const x = sources.get(name);
    if (x !== out) out.runtime.launch(copyKernel, { shape: out.shape }, { x, out });
  }
}

/** Clips, then updates each parameter and its moments in one dispatch. All parameters share one step count. */
export abstract class Optimizer<Options extends OptimizerOptions = OptimizerOptions> {
  steps = 0;
  private readonly moments = new Map<string, Tensor>();

  protected constructor(
    private readonly title: string,
    private readonly momentNames: string[],
    private readonly parameters: ReadonlyMap<string, Tensor>,
    protected readonly options: Options & { weightDecay: PerParameter },
  ) {
    checkType(title, 'f32', ...parameters.values());
    for (const [name, { runtime, shape }] of parameters) {
      for (const moment of momentNames) this.moments.set(`${name}.${moment}`, runtime.full(shape, 0, 'exact').keep());
    }
  }

  protected abstract update(problem: Update, operands: Operands): void;

  /** Updates in place the parameters that have a gradient. `lrScale` multiplies the learning rates. */
  step(gradients: ReadonlyMap<string, Tensor>, { lrScale = 1 }: { lrScale?: PerParameter } = {}): void {
    const { lr = 1e-3, weightDecay, maxGradNorm: maxNorm } = this.options;
    // A tied weight has its whole gradient under each of its names, and takes one step.
    const seen = new Set<Tensor>();
    const updates = [...gradients].flatMap(([name, grad]) => {
      const weight = this.parameters.get(name);
      if (!weight) throw new Error(`${this.title} has no parameter "${name}"`);
      if (seen.has(weight)) return [];
      seen.add(weight);
      checkOperandShape(this.title, `the gradient of ${name}`, grad, weight.shape);
      return { name, grad, weight };
    });
    this.steps++;
    updates[0]?.weight.runtime.scope(() => {
      const squaredNorm = maxNorm === undefined ? undefined : squaredNormOf(updates.map(({ grad }) => grad));
      for (const { name, grad, weight } of updates) {
        const rates = { lr: valueFor(lrScale, name) * valueFor(lr, name), weightDecay: valueFor(weightDecay, name) };
        for (const page of grad.memory.blocks.keys()) {
          const operands: Operands = { grad: pageOf(grad, page), weight: pageOf(weight, page), squaredNorm };
          for (const moment of this.momentNames)
            operands[moment] = pageOf(this.moments.get(`${name}.${moment}`) as Tensor, page);
          this.update({ size: operands.weight.size, maxNorm, ...rates }, operands);
        }
      }
    });
  }

  /** The moments, as in `NAME.mean`. They stay the optimizer's. */
  state(): Map<string, Tensor> {
    return new Map(this.moments);
  }

  /** Copies the moments from `state`, whose tensors stay the caller's. */
  restore(state: ReadonlyMap<string, Tensor>, steps: number): void {
    assign(this.moments, state);
    this.steps = steps;
  }

  dispose(): void {
    for (const moment of this.moments.values()) moment.dispose();
  }
}

/** As `torch.optim.AdamW` with `clip_grad_norm_`. */
export class AdamW extends Optimizer<AdamWOptions> {
  constructor(parameters: ReadonlyMap<string, Tensor>, options: AdamWOptions = {}) {
    super('AdamW', ['mean', 'variance'], parameters, { ...options, weightDecay: options.weightDecay ?? 0.01 });
  }

  protected update(problem: Update, operands: Operands): void {
    const { betas = [0.9, 0.999], eps = 1e-8, biasCorrection } = this.options;
    const settings = { step: this.steps, betas, eps, biasCorrection };
    operands.weight.runtime.launch(adamWKernel, { ...problem, ...settings }, operands);
  }
}

/** As `torch.optim.SGD` with `clip_grad_norm_`. */
export class SGD extends Optimizer<SGDOptions> {
  constructor(parameters: ReadonlyMap<string, Tensor>, options: SGDOptions = {}) {
    super('SGD', ['velocity'], parameters, { ...options, weightDecay: options.weightDecay ?? 0 });
  }

  protected update(problem: Update, operands: Operands): void {
    operands.weight.runtime.launch(sgdKernel, { ...problem, momentum: this.options.momentum ?? 0 }, operands);
  }
}

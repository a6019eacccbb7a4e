import { AdamW, add, assign, clone, mul, type Optimizer, type Runtime, SGD, sub, type Tensor } from '@deixis/runtime';
import { type Loop, rateAt, settingsFor } from './settings.js';

type Tensors = Map<string, Tensor>;

function mapped(tensors: Tensors, change: (tensor: Tensor, name: string) => Tensor): Tensors {
  return new Map([...tensors].map(([name, tensor]) => [name, change(tensor, name)]));
}

export function disposeAll(tensors: Tensors | undefined): void {
  for (const tensor of tensors?.values() ?? []) tensor.dispose();
}

/** All that changes in training: the weights that are not frozen, the optimizer's moments and the weights' average. */
export class Learner {
  readonly parameters: Tensors = new Map();
  readonly optimizer: Optimizer;
  private readonly settings = new Map<string, ReturnType<typeof settingsFor>>();
  private readonly averaged?: Tensors;
  private summed: Tensors = new Map();

  constructor(
    private readonly runtime: Runtime,
    all: ReadonlyMap<string, Tensor>,
    private readonly loop: Loop,
  ) {
    for (const [name, tensor] of all) {
      this.settings.set(name, settingsFor(name, loop));
      if (this.settingsOf(name).lr > 0) this.parameters.set(name, tensor);
    }
    if (!this.parameters.size) throw new Error('The recipe leaves nothing to train: every learning rate is 0');
    const { kind, betas, eps, momentum = 0.9, maxGradNorm } = loop.optimizer;
    const rates = {
      lr: (name: string) => this.settingsOf(name).lr,
      weightDecay: (name: string) => this.settingsOf(name).weightDecay,
      maxGradNorm,
    };
    const adam = kind === 'bertadam' ? { eps: eps ?? 1e-6, biasCorrection: false } : { eps };
    this.optimizer =
      kind === 'sgd'
        ? new SGD(this.parameters, { ...rates, momentum })
        : new AdamW(this.parameters, { ...rates, ...adam, betas });
    if (loop.average) this.averaged = mapped(this.parameters, (tensor) => clone(tensor).keep());
  }

  /** Takes over one batch's gradients. */
  gather(gradients: Tensors): void {
    for (const [name, gradient] of gradients) {
      const earlier = this.summed.get(name);
      this.summed.set(name, (earlier ? add(earlier, gradient) : gradient).keep());
      if (!earlier) continue;
      earlier.dispose();
      gradient.dispose();
    }
  }

  /** Applies what was gathered. `step` counts from 0. */
  update(step: number): void {
    const { steps, average = 0 } = this.loop;
    this.optimizer.steps = step;
    this.optimizer.step(this.summed, { lrScale: (name) => rateAt(step, this.settingsOf(name).schedule, steps) });
    disposeAll(this.summed);
    this.summed = new Map();
    // Early on the average is short, or it would long remember the starting weights.
    const share = 1 - Math.min(average, (step + 1) / (step + 10));
    for (const [name, mean] of this.averaged ?? []) {
      this.runtime.scope(() => {
        const moved = add(mean, mul(sub(this.parameters.get(name) as Tensor, mean), share));
        assign(new Map([[name, mean]]), new Map([[name, moved]]));
      });
    }
  }

  /** Runs `fn` while the model holds the weights that are to be judged and saved. */
  async showing<Result>(fn: () => Promise<Result>): Promise<Result> {
    if (!this.averaged) return fn();
    const latest = mapped(this.parameters, (tensor) => clone(tensor).keep());
    try {
      assign(this.parameters, this.averaged);
      return await fn();
    } finally {
      assign(this.parameters, latest);
      disposeAll(latest);
    }
  }

  /** What a checkpoint holds, under its names there. */
  state(): Tensors {
    const folders = { weights: this.parameters, optimizer: this.optimizer.state(), average: this.averaged ?? [] };
    return new Map(
      Object.entries(folders).flatMap(([folder, tensors]) =>
        [...tensors].map(([name, tensor]) => [`${folder}/${name}`, tensor] as const),
      ),
    );
  }

  dispose(): void {
    this.optimizer.dispose();
    disposeAll(this.averaged);
    disposeAll(this.summed);
  }

  private settingsOf(name: string): ReturnType<typeof settingsFor> {
    return this.settings.get(name) as ReturnType<typeof settingsFor>;
  }
}

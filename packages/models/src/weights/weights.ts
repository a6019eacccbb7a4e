import { adjoin, type Runtime, Tensor } from '@deixis/runtime';
import { initialValues, type RandomOptions } from './random.js';

export interface WeightSpec {
  name: string;
  shape: readonly number[];
  init: 'normal' | 'zeros' | 'ones';
}

interface Supply {
  has(name: string): boolean;
  provide(spec: WeightSpec): Tensor;
}

/** Hands layers their tensors by name, from a checkpoint or from a seed, and remembers what it handed out. */
export class Weights {
  private constructor(
    private readonly supply: Supply,
    /** Every tensor handed out, by its full name: the map for `valueAndGrad`, `AdamW` and `writeSafetensors`. */
    readonly parameters: Map<string, Tensor> = new Map(),
    private readonly fullName: (name: string) => string = (name) => name,
  ) {}

  static random(runtime: Runtime, options: RandomOptions = {}): Weights {
    return new Weights({ has: () => true, provide: (spec) => runtime.parameter(initialValues(spec, options), [...spec.shape]) });
  }

  /** Shares the given tensors. One that they lack is an error, unless `fallback` (say, random weights) supplies it. */
  static from(tensors: ReadonlyMap<string, Tensor>, { fallback }: { fallback?: Weights } = {}): Weights {
    return new Weights({
      has: (name) => tensors.has(name) || (fallback?.has(name) ?? false),
      provide: ({ name, shape, init }) => {
        const tensor = tensors.get(name) ?? fallback?.get(name, shape, init);
        if (!tensor) throw new Error(`The checkpoint has no tensor "${name}".`);
        if (tensor.dtype === 'i32') throw new Error(`Tensor "${name}" holds integers, but weights must be floating point.`);
        if (String(tensor.shape) !== String(shape)) {
          throw new Error(`Tensor "${name}" has shape [${tensor.shape.join(', ')}], but the config needs [${shape.join(', ')}].`);
        }
        return tensor;
      },
    });
  }

  /** Lists what `build` asks for, with no runtime or memory. Constructors must therefore only store their tensors. */
  static describe(build: (weights: Weights) => unknown, has: (name: string) => boolean = () => true): WeightSpec[] {
    const specs: WeightSpec[] = [];
    const provide = (spec: WeightSpec): Tensor => {
      specs.push(spec);
      return { shape: spec.shape } as Tensor;
    };
    build(new Weights({ has, provide }));
    return specs;
  }

  get(name: string, shape: readonly number[], init: WeightSpec['init'] = 'normal'): Tensor {
    const fullName = this.fullName(name);
    const tensor = this.parameters.get(fullName) ?? this.supply.provide({ name: fullName, shape, init });
    this.parameters.set(fullName, tensor);
    return tensor;
  }

  /** Lays tensors of one shape side by side, so that one kernel can take them as a stack. */
  adjoin(tensors: (Tensor | undefined)[]): void {
    // `describe` hands out shapes alone.
    if (tensors.every((tensor) => tensor instanceof Tensor)) adjoin(tensors);
  }

  /** For parts that a checkpoint may leave out, such as BERT's pooler. */
  has(name: string): boolean {
    return this.supply.has(this.fullName(name));
  }

  /** The same weights, seen from a submodule: `at('encoder').get('x')` is `get('encoder.x')`. */
  at(prefix: string): Weights {
    return this.renamed((name) => `${prefix}.${name}`);
  }

  /** The same weights, for layers that know them by other names. */
  renamed(rename: (name: string) => string): Weights {
    return new Weights(this.supply, this.parameters, (name) => this.fullName(rename(name)));
  }

  /** Frees every tensor handed out. */
  dispose(): void {
    for (const tensor of this.parameters.values()) tensor.dispose();
    this.parameters.clear();
  }
}

/** The values that `Weights.random` gives the same model, as plain arrays. */
export function randomArrays(
  build: (weights: Weights) => unknown,
  options: RandomOptions = {},
): Map<string, { shape: readonly number[]; data: Float32Array }> {
  return new Map(Weights.describe(build).map((spec) => [spec.name, { shape: spec.shape, data: initialValues(spec, options) }]));
}

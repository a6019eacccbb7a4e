import { adjoin, channelsLast, type Runtime, type StackSlot, Tensor } from '@deixis/runtime';
import { initialValues, type RandomOptions } from './random.js';

export interface WeightSpec {
  name: string;
  shape: readonly number[];
  /** `normal` has the model's own standard deviation. */
  init: 'normal' | 'zeros' | 'ones' | { std: number; mean?: number };
  /** A convolution's [out, in, height, width] weight, which may be stored or handed out as [out, height, width, in]. */
  channelsLast?: true;
  /** Where the model adjoins it with others. `describe` sets it. */
  slot?: StackSlot;
}

export interface SharingOptions {
  /** Supplies the tensors that are lacking, say at random. */
  fallback?: Weights;
  /** The caller has no other use for the tensors, so one may be freed in exchange for a copy in a faster layout. */
  owned?: boolean;
}

interface Supply {
  has(name: string): boolean;
  provide(spec: WeightSpec): Tensor;
}

function channelsLastShape([out, channels, ...kernel]: readonly number[]): number[] {
  return [out, ...kernel, channels];
}

/** Frees a tensor that it replaces. */
function inFastLayout(tensor: Tensor, spec: WeightSpec): Tensor {
  if (!spec.channelsLast || String(tensor.shape) !== String(spec.shape)) return tensor;
  const reordered = channelsLast(tensor);
  tensor.dispose();
  return reordered;
}

/** Hands layers their tensors by name, from a checkpoint or from a seed, and remembers what it handed out. */
export class Weights {
  private constructor(
    private readonly supply: Supply,
    /** Every tensor handed out, by its full name: the map for `valueAndGrad`, `AdamW` and `writeSafetensors`. */
    readonly parameters: Map<string, Tensor> = new Map(),
    private readonly fullName: (name: string) => string = (name) => name,
    private readonly constants: Tensor[] = [],
  ) {}

  static random(runtime: Runtime, options: RandomOptions = {}): Weights {
    const provide = (spec: WeightSpec): Tensor =>
      inFastLayout(runtime.parameter(initialValues(spec, options), [...spec.shape]), spec);
    return new Weights({ has: () => true, provide });
  }

  /** Shares the given tensors. One that they lack is an error, unless `fallback` supplies it. */
  static from(tensors: ReadonlyMap<string, Tensor>, { fallback, owned = false }: SharingOptions = {}): Weights {
    return new Weights({
      has: (name) => tensors.has(name) || (fallback?.has(name) ?? false),
      provide: (spec) => {
        const { name, shape } = spec;
        const tensor = tensors.get(name) ?? fallback?.take(spec);
        if (!tensor) throw new Error(`The checkpoint has no tensor "${name}".`);
        if (tensor.dtype === 'i32')
          throw new Error(`Tensor "${name}" holds integers, but weights must be floating point.`);
        const shapes = spec.channelsLast ? [shape, channelsLastShape(shape)] : [shape];
        if (!shapes.map(String).includes(String(tensor.shape))) {
          throw new Error(
            `Tensor "${name}" has shape [${tensor.shape.join(', ')}], but the config needs [${shape.join(', ')}].`,
          );
        }
        return owned && tensors.has(name) ? inFastLayout(tensor, spec) : tensor;
      },
    });
  }

  /** Lists what `build` asks for, with no runtime or memory. Constructors must therefore only store their tensors. */
  static describe(build: (weights: Weights) => unknown, has: (name: string) => boolean = () => true): WeightSpec[] {
    const specs: WeightSpec[] = [];
    const provide = (spec: WeightSpec): Tensor => {
      specs.push(spec);
      return spec as unknown as Tensor;
    };
    build(new Weights({ has, provide }));
    return specs;
  }

  get(name: string, shape: readonly number[], init: WeightSpec['init'] = 'normal'): Tensor {
    return this.take({ name, shape, init });
  }

  take(spec: WeightSpec): Tensor {
    const name = this.fullName(spec.name);
    const tensor = this.parameters.get(name) ?? this.supply.provide({ ...spec, name });
    this.parameters.set(name, tensor);
    return tensor;
  }

  /** Tensors that are computed once from weights that never train, and freed with them. `describe` computes none. */
  derived(compute: () => Tensor[]): Tensor[] {
    const [first] = this.parameters.values();
    const made = first instanceof Tensor ? first.runtime.scope(compute).map((tensor) => tensor.keep()) : [];
    this.constants.push(...made);
    return made;
  }

  /** Lays tensors of one shape side by side, so that one kernel can take them as a stack. */
  adjoin(tensors: (Tensor | undefined)[]): void {
    if (tensors.every((tensor) => tensor instanceof Tensor)) {
      adjoin(tensors);
      return;
    }
    // `describe` hands out the specs themselves.
    const specs = tensors as unknown as (WeightSpec | undefined)[];
    if (!specs.every((spec) => spec !== undefined)) return;
    const key = specs.map(({ name }) => name).join();
    for (const [index, spec] of specs.entries()) spec.slot = { key, index, count: specs.length };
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
    return new Weights(this.supply, this.parameters, (name) => this.fullName(rename(name)), this.constants);
  }

  /** Frees every tensor handed out. */
  dispose(): void {
    for (const tensor of [...this.parameters.values(), ...this.constants.splice(0)]) tensor.dispose();
    this.parameters.clear();
  }
}

/** The values that `Weights.random` gives the same model, as plain arrays in PyTorch's layouts. */
export function randomArrays(
  build: (weights: Weights) => unknown,
  options: RandomOptions = {},
): Map<string, { shape: readonly number[]; data: Float32Array }> {
  return new Map(
    Weights.describe(build).map((spec) => [spec.name, { shape: spec.shape, data: initialValues(spec, options) }]),
  );
}

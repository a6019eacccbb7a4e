import type { Tensor } from '@deixis/runtime';
import type { ForwardOptions } from '../layers/basic.js';
import type { Weights } from '../weights/weights.js';
import type { ModelConfig } from './config.js';

export abstract class Model<Inputs = never, Outputs = unknown> {
  /** Names in the checkpoint that the model does not use, such as a pretraining head's. They were not loaded. */
  unmatched: readonly string[] = [];

  constructor(
    private readonly weights: Weights,
    readonly config: ModelConfig,
  ) {}

  /** The weights, under transformers' names. */
  get parameters(): Map<string, Tensor> {
    return this.weights.parameters;
  }

  abstract forward(inputs: Inputs, options?: ForwardOptions): Outputs;

  dispose(): void {
    this.weights.dispose();
  }
}

export interface ModelClass<M extends Model = Model> {
  new (weights: Weights, config: ModelConfig): M;
  /** Takes a stored tensor's name to the class's own, where checkpoints spell it in several ways. */
  respell?(name: string): string;
}

import { type ModelFiles, readCheckpoint, type WeightSpec, Weights } from '@deixis/models';
import type { Runtime, Tensor } from '@deixis/runtime';
import { disposeAll } from '../../loop/learner.js';

export interface Start {
  files: ModelFiles | undefined;
  seed: number;
  note?: (message: string) => void;
}

const BACKBONE = /^backbone\.(?!fpn_)/;

function fits(tensor: Tensor, { shape }: WeightSpec): boolean {
  // A convolution may be stored in either layout.
  return tensor.shape[0] === shape[0] && tensor.size === shape.reduce((size, length) => size * length);
}

/** Such as "roi_heads.mask_head, fc". */
function modulesOf(names: Iterable<string>): string {
  return [...new Set([...names].map((name) => name.split('.').slice(0, -1).slice(0, 2).join('.') || name))].join(', ');
}

/** The model with each tensor of the checkpoint that fits it, and random ones for the rest. The backbone must be whole. */
export async function startDetector<M>(
  runtime: Runtime,
  build: (weights: Weights) => M,
  { files, seed, note }: Start,
): Promise<M> {
  const fallback = Weights.random(runtime, { seed });
  if (!files) return build(fallback);
  const specs = Weights.describe(build);
  // A bare ResNet's names lack the prefix.
  const wanted = new Map(
    specs.flatMap((spec) => [spec.name, spec.name.replace(BACKBONE, '')].map((name) => [name, spec])),
  );
  const unmatched = new Set<string>();
  const select = (name: string): boolean => {
    if (!wanted.has(name) && !name.endsWith('.num_batches_tracked')) unmatched.add(name);
    return wanted.has(name);
  };
  const stored = await readCheckpoint(runtime, files, { select });
  const tensors = new Map<string, Tensor>();
  for (const [name, tensor] of stored) {
    const spec = wanted.get(name) as WeightSpec;
    if (fits(tensor, spec)) tensors.set(spec.name, tensor);
    else tensor.dispose();
  }
  try {
    const fresh = specs.map(({ name }) => name).filter((name) => !tensors.has(name));
    const lacking = fresh.find((name) => BACKBONE.test(name));
    if (lacking) throw new Error(`${files.name} has no tensor that fits "${lacking}" of the recipe's backbone`);
    if (unmatched.size > 0) note?.(`Not used from the checkpoint: ${modulesOf(unmatched)}.`);
    if (fresh.length > 0) note?.(`From random weights: ${modulesOf(fresh)}.`);
    return build(Weights.from(tensors, { fallback, owned: true }));
  } catch (error) {
    disposeAll(tensors);
    fallback.dispose();
    throw error;
  }
}

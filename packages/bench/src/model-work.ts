import { Random } from '@deixis/kernels/testing';
import { type LoadOptions, loadModel, type ModelSource } from '@deixis/models';
import { type Runtime, Tensor } from '@deixis/runtime';

const REGIONS = 36;

/** A checkpoint's forward pass on random inputs of `[batch, length]` tokens, for tuning and profiling. */
export async function prepareModel(
  rt: Runtime,
  source: ModelSource,
  [batch, length]: number[],
  options?: LoadOptions,
): Promise<{ run(): Promise<void>; dispose(): void }> {
  const model = await loadModel(rt, source, options);
  const {
    model_type,
    vocab_size = 2,
    visual_feat_dim = 2048,
    visual_pos_dim = 4,
  } = model.config as Record<string, unknown>;
  const random = new Random(1);
  const regions = (width: unknown): Tensor =>
    rt.tensor(random.floats(batch * REGIONS * Number(width)), [batch, REGIONS, Number(width)]);
  const forward = (): Promise<void> => {
    const outputs = model.forward({
      inputIds: rt.tensor(random.integers(batch * length, Number(vocab_size)), [batch, length]),
      ...(model_type === 'lxmert' && { visualFeats: regions(visual_feat_dim), visualPos: regions(visual_pos_dim) }),
    });
    return rt.sync(Object.values(outputs).filter((output) => output instanceof Tensor));
  };
  return { run: () => rt.scope(forward), dispose: () => model.dispose() };
}

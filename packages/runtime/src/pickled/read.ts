import type { Runtime } from '../runtime.js';
import { ByteReader, type ByteSource } from '../safetensors/byte-reader.js';
import { disposeAll, Loader, type ReadOptions } from '../safetensors/loader.js';
import type { Safetensors } from '../safetensors/read.js';
import { storedTensors } from './formats.js';
import type { StateOptions } from './state-dict.js';

/** As `readSafetensors`, for a file from `torch.save` or a pickle of NumPy arrays. Nothing in the file is ever run. */
export async function readPickled(
  runtime: Runtime,
  source: ByteSource,
  options: ReadOptions & StateOptions = {},
): Promise<Safetensors> {
  const subject = 'The checkpoint';
  const reader = new ByteReader(source, subject, options.signal);
  const loader = new Loader(runtime, options);
  try {
    for await (const { bytes, ...tensor } of storedTensors(reader, options)) {
      await loader.load({ ...tensor, start: 0, end: bytes.length }, new ByteReader(bytes, subject, options.signal));
    }
    await runtime.sync(loader.tensors.values());
    return { tensors: loader.tensors, metadata: {} };
  } catch (error) {
    disposeAll(loader.tensors);
    throw error;
  } finally {
    await reader.close();
  }
}

// A load that reports progress, is cancelled and taken up again. From then on it needs no network.
import { type Progress, pipeline } from 'deixis/models';
import { createRuntime } from 'deixis/runtime';

export default async function loading(device: GPUDevice, model: string, endpoint?: string): Promise<unknown> {
  const runtime = await createRuntime({ device });
  const cancel = new AbortController();
  const onProgress = ({ file, loaded, total }: Progress): void => {
    console.log(`${file}: ${loaded} of ${total} bytes`);
    if (file === 'model.safetensors') cancel.abort(); // As a Cancel button would.
  };
  const options = { runtime, endpoint };
  const first = await pipeline('feature-extraction', model, { ...options, onProgress, signal: cancel.signal }).catch(
    (error: Error) => error.name,
  );

  const embed = await pipeline('feature-extraction', model, options);
  const vector = await embed('light blue jeans');
  runtime.destroy();
  return { first, size: vector.length };
}

// Two models share one runtime, and their calls overlap freely.
import { loadResolver } from 'deixis/dialogue';
import { pipeline } from 'deixis/models';
import { createRuntime } from 'deixis/runtime';

export default async function severalModels(device: GPUDevice, model: string, endpoint?: string): Promise<unknown> {
  const runtime = await createRuntime({ device });
  const [resolver, embed] = await Promise.all([
    loadResolver({ runtime }),
    pipeline('feature-extraction', model, { runtime, endpoint }),
  ]);
  const objects = [
    { id: 'mug', description: 'chipped green mug' },
    { id: 'bolt', description: 'M4 hex bolt' },
  ];
  const ask = (content: string) => resolver.resolve({ objects, messages: [{ role: 'user', content }] });

  const [mug, vector, bolt] = await Promise.all([ask('Pass me the mug.'), embed('a mug'), ask('Where is the bolt?')]);
  runtime.destroy();
  return { meant: [mug.referents[0].id, bolt.referents[0].id], size: vector.length };
}

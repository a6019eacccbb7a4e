import { type Generated, pipeline, type TextGenerationOptions, type WeightOptions } from '@deixis/models';
import type { Host } from '../hosts/host.js';
import { loadOptions } from './texts.js';

export interface GenerateInput extends WeightOptions, Omit<TextGenerationOptions, 'signal' | 'onText'> {
  prompt: string;
}

export default async function generate(host: Host, { prompt, weights, ...options }: GenerateInput): Promise<Generated> {
  const runtime = await host.runtime();
  const run = await pipeline('text-generation', host.folder('model'), { runtime, weights, ...loadOptions(host) });
  host.progress({ label: 'Reading the prompt' });
  return run(prompt, { ...options, onText: (piece) => host.emit(piece) });
}

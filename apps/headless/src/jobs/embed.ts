import { type FeatureOptions, pipeline } from '@deixis/models';
import type { Host } from '../hosts/host.js';
import { countTexts, emitRows, loadOptions, type TextsInput } from './texts.js';

export type EmbedInput = TextsInput & Pick<FeatureOptions, 'pooling' | 'normalize'>;

export interface Embedded {
  text: string;
  embedding: number[];
}

/** Nine digits tell any two f32 values apart. */
const shorten = (value: number): number => Number(value.toPrecision(9));

export default async function embed(host: Host, { texts, ...options }: EmbedInput): Promise<void> {
  const runtime = await host.runtime();
  const run = await pipeline('feature-extraction', host.folder('model'), { runtime, ...loadOptions(host) });
  const vectors = await run(texts, { ...options, onProgress: countTexts(host) });
  await emitRows<Embedded>(host, texts, (text, index) => ({ text, embedding: Array.from(vectors[index], shorten) }));
}

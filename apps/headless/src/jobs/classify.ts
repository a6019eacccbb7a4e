import { defaultTask, type Entity, type LabelScore, pipeline } from '@deixis/models';
import type { Host } from '../hosts/host.js';
import { countTexts, emitRows, loadOptions, type TextsInput } from './texts.js';

export type Classified = { text: string } & ({ labels: LabelScore[] } | { entities: Entity[] });

export default async function classify(host: Host, { texts, truncation }: TextsInput): Promise<void> {
  const loading = { runtime: await host.runtime(), ...loadOptions(host) };
  const options = { truncation, onProgress: countTexts(host) };
  const model = host.folder('model');
  if ((await defaultTask(model)) === 'token-classification') {
    const run = await pipeline('token-classification', model, loading);
    const entities = await run(texts, options);
    await emitRows<Classified>(host, texts, (text, index) => ({ text, entities: entities[index] }));
  } else {
    const run = await pipeline('text-classification', model, loading);
    const labels = await run(texts, options);
    await emitRows<Classified>(host, texts, (text, index) => ({ text, labels: labels[index] }));
  }
}

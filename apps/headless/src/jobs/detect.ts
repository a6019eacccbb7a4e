import { type Detection, pipeline } from '@deixis/models';
import type { Host } from '../hosts/host.js';
import { loadOptions } from './texts.js';

export interface DetectInput {
  /** A data URL. */
  image: string;
  threshold?: number;
  topK?: number;
}

export default async function detect(host: Host, { image, ...options }: DetectInput): Promise<Detection[]> {
  const loading = { runtime: await host.runtime(), ...loadOptions(host) };
  const find = await pipeline('object-detection', host.folder('model'), loading);
  host.progress({ label: 'Looking at the picture' });
  return find(image, options);
}

import { type Grounded, pipeline } from '@deixis/models';
import type { Host } from '../hosts/host.js';
import type { DetectInput } from './detect.js';
import { loadOptions } from './texts.js';

export interface GroundInput extends DetectInput {
  phrases: string[];
  iouThreshold?: number;
  truncation?: boolean;
}

export default async function ground(host: Host, { image, phrases, ...options }: GroundInput): Promise<Grounded[]> {
  const loading = { runtime: await host.runtime(), ...loadOptions(host) };
  const find = await pipeline('zero-shot-object-detection', host.folder('model'), loading);
  host.progress({ label: 'Looking at the picture' });
  return find(image, phrases, options);
}

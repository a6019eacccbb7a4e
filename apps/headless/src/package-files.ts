import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const version: string = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).version;

export const exampleFile = fileURLToPath(new URL('../example/shop.json', import.meta.url));

function shippedFolder(model: string, name: string): string {
  try {
    const folder = fileURLToPath(new URL(`../${name}`, import.meta.resolve('@deixis/dialogue')));
    if (existsSync(folder)) return folder;
  } catch {
    // The portable archive is one bundle, with no packages to resolve.
  }
  throw new Error(`This copy of Deixis has no ${model} of its own. Name one with --model.`);
}

export const shippedResolverFolder = (): string => shippedFolder('resolver', 'weights');
export const shippedDetectorFolder = (): string => shippedFolder('detector', 'detector-weights');

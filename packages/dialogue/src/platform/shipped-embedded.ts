// For esbuild, which copies no file that an address names, but embeds one that is imported as bytes.
// A module stands between, because a dynamic import of the bytes themselves defines a getter for each of them.
import type { ShippedFiles } from './shipped-addresses.js';

export const resolverFiles: ShippedFiles = {
  'config.json': async () => (await import('./embedded-resolver.js')).files.config,
  'vocab.txt': async () => (await import('./embedded-resolver.js')).files.vocabulary,
  'model.safetensors': async () => (await import('./embedded-resolver.js')).files.weights,
};

export const detectorFiles: ShippedFiles = {
  'config.json': async () => (await import('./embedded-detector.js')).files.config,
  'model.safetensors': async () => (await import('./embedded-detector.js')).files.weights,
};

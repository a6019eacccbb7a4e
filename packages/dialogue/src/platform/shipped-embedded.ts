// For esbuild, which copies no file that an address names, but embeds one that is imported as bytes.
// @ts-nocheck TypeScript does not know such imports.
import type { ShippedFiles } from './shipped-addresses.js';

export const resolverFiles: ShippedFiles = {
  'config.json': () => import('../../weights/config.json', { with: { type: 'bytes' } }),
  'vocab.txt': () => import('../../weights/vocab.txt', { with: { type: 'bytes' } }),
  'model.safetensors': () => import('../../weights/model.safetensors', { with: { type: 'bytes' } }),
};

export const detectorFiles: ShippedFiles = {
  'config.json': () => import('../../detector-weights/config.json', { with: { type: 'bytes' } }),
  'model.safetensors': () => import('../../detector-weights/model.safetensors', { with: { type: 'bytes' } }),
};

/** Each file of a shipped model: its address, or its bytes. */
export type ShippedFiles = Record<string, () => URL | Promise<Uint8Array>>;

// Each address is spelt out, since that is how Vite and webpack find the files to copy.
export const resolverFiles: ShippedFiles = {
  'config.json': () => new URL('../../weights/config.json', import.meta.url),
  'vocab.txt': () => new URL('../../weights/vocab.txt', import.meta.url),
  'model.safetensors': () => new URL('../../weights/model.safetensors', import.meta.url),
};

export const detectorFiles: ShippedFiles = {
  'config.json': () => new URL('../../detector-weights/config.json', import.meta.url),
  'model.safetensors': () => new URL('../../detector-weights/model.safetensors', import.meta.url),
};

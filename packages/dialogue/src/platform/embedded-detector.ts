// @ts-nocheck TypeScript does not know such imports.
export { default as config } from '../../detector-weights/config.json' with { type: 'bytes' };
export { default as weights } from '../../detector-weights/model.safetensors' with { type: 'bytes' };

// @ts-nocheck TypeScript does not know such imports.
export { default as config } from '../../weights/config.json' with { type: 'bytes' };
export { default as weights } from '../../weights/model.safetensors' with { type: 'bytes' };
export { default as vocabulary } from '../../weights/vocab.txt' with { type: 'bytes' };

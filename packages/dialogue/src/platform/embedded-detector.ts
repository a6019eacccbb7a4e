// @ts-nocheck TypeScript does not know such imports.
import config from '../../detector-weights/config.json' with { type: 'bytes' };
import weights from '../../detector-weights/model.safetensors' with { type: 'bytes' };

export const files: Record<'config' | 'weights', Uint8Array> = { config, weights };

// @ts-nocheck TypeScript does not know such imports.
import config from '../../weights/config.json' with { type: 'bytes' };
import weights from '../../weights/model.safetensors' with { type: 'bytes' };
import vocabulary from '../../weights/vocab.txt' with { type: 'bytes' };

export const files: Record<'config' | 'weights' | 'vocabulary', Uint8Array> = { config, weights, vocabulary };

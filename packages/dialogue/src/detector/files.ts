import {
  CropRCNN,
  FasterRCNN,
  loadModelAs,
  type ModelConfig,
  type ModelSource,
  type RegionDetector,
  readJson,
  type SourceOptions,
  type Weights,
} from '@deixis/models';
import { createRuntime, type Runtime, writeSafetensors } from '@deixis/runtime';
import { encodeJson, type Folder, type WritableFolder } from '../folder.js';
import { openSource } from '../resolver/files.js';
import { shippedDetector } from '../shipped.js';
import { Detector } from './detector.js';

export interface DetectorOptions extends SourceOptions {
  /** By default the detector makes its own, and destroys it when disposed. */
  runtime?: Runtime;
  /** A folder that training wrote; by default the shipped weights. */
  model?: ModelSource | Folder;
}

const ARCHITECTURES = new Map<unknown, new (weights: Weights, config: ModelConfig) => RegionDetector>([
  ['crop-rcnn', CropRCNN],
  ['faster-rcnn', FasterRCNN],
]);

export async function loadDetector({
  runtime,
  model = shippedDetector,
  ...options
}: DetectorOptions = {}): Promise<Detector> {
  const files = await openSource(model, options);
  const config = await readJson<ModelConfig>(files, 'config.json', options);
  const Architecture = ARCHITECTURES.get(config?.model_type);
  if (!Architecture) {
    const types = [...ARCHITECTURES.keys()].join(' or ');
    throw new Error(`${files.name} cannot describe boxes: that needs a config.json whose model_type is ${types}.`);
  }
  const rt = runtime ?? (await createRuntime());
  const onDispose = (): void => {
    if (!runtime) rt.destroy();
  };
  try {
    return new Detector(rt, await loadModelAs(rt, Architecture, files, options), onDispose);
  } catch (error) {
    onDispose();
    throw error;
  }
}

/** The small detector's backbone is frozen, and stored in 8 bits. */
export function detectorWeights(model: RegionDetector): Promise<Uint8Array> {
  const quantize = (name: string): boolean => model instanceof CropRCNN && name.startsWith('backbone.');
  return writeSafetensors(model.parameters, { quantize });
}

/** Writes a folder for `loadDetector` and `loadModel`. `settings` are added to its config. */
export async function saveDetector(model: RegionDetector, folder: WritableFolder, settings = {}): Promise<void> {
  await folder.write('model.safetensors', await detectorWeights(model));
  await folder.write('config.json', encodeJson({ ...model.config, ...settings }, 2));
}

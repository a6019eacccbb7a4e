import { loadImage } from '@deixis/models';
import { readSafetensors, writeSafetensors } from '@deixis/runtime';
import type { Described, Detector } from '../detector/detector.js';
import { sceneImage } from '../detector/simmc-images.js';
import type { Folder, WritableFolder } from '../folder.js';
import { disposeAll } from '../loop/learner.js';
import { fingerprint } from '../loop/order.js';
import type { SceneFile } from './scenes.js';

/** What it takes to look at SIMMC's pictures. */
export interface Looking {
  /** SIMMC, in its official layout. */
  data: Folder;
  /** Called only if a detector is needed, and perhaps more than once. */
  detector?: () => Detector | Promise<Detector>;
  /** Keeps the detector's classes and features, under `features/`, so that it looks at each scene once. */
  cache?: WritableFolder;
  onScene?: (progress: { done: number; total: number }) => void;
  signal?: AbortSignal;
}

export interface SeenScene {
  /** The picture's width and height. */
  size: number[];
  /** By id, those whose box covers some of the picture. */
  objects: Map<number, Described>;
}

interface Sight {
  size: number[];
  results: Described[];
}

const CACHE_KEY = 'deixis.features';
const CACHE_VERSION = 1;
/** Training changes a model's biases, so they tell detectors apart. */
const LARGEST_TELLING_TENSOR = 4096;

export async function requireDetector({ detector }: Looking): Promise<Detector> {
  if (!detector) throw new Error('Descriptions and features from the picture need a detector');
  return detector();
}

export async function detectorId({ model }: Detector): Promise<number> {
  const small = [...model.parameters.values()].filter(({ size }) => size <= LARGEST_TELLING_TENSOR);
  return fingerprint(await Promise.all(small.map(async (tensor) => Array.from(await tensor.read()))));
}

function withoutFeatures({ features: _, ...result }: Described): Described {
  return result;
}

async function cached(
  detector: Detector,
  cache: WritableFolder,
  path: string,
  look: () => Promise<Sight>,
): Promise<Sight> {
  const { runtime, featureSize } = detector;
  const bytes = await cache.read(path);
  const stored = bytes && (await readSafetensors(runtime, bytes).catch(() => undefined));
  const values = (await stored?.tensors.get('features')?.read()) as Float32Array | undefined;
  disposeAll(stored?.tensors);
  const kept: Sight & { version?: number } = JSON.parse(stored?.metadata[CACHE_KEY] ?? '{}');
  if (values && kept.version === CACHE_VERSION) {
    const featuresAt = (at: number): Float32Array => values.subarray(at * featureSize, (at + 1) * featureSize);
    return { size: kept.size, results: kept.results.map((result, at) => ({ ...result, features: featuresAt(at) })) };
  }
  const { size, results } = await look();
  const all = new Float32Array(results.length * featureSize);
  for (const [at, { features = [] }] of results.entries()) all.set(features, at * featureSize);
  const header = { version: CACHE_VERSION, size, results: results.map(withoutFeatures) };
  const file = runtime.scope(() => {
    const tensors = new Map([['features', runtime.tensor(all, [results.length, featureSize])]]);
    return writeSafetensors(tensors, { metadata: { [CACHE_KEY]: JSON.stringify(header) } });
  });
  await cache.write(path, await file);
  return { size, results };
}

/** Runs the detector on each scene's gold boxes. A scene with no sound picture is left out. */
export async function seeScenes(
  files: ReadonlyMap<string, SceneFile>,
  looking: Looking,
  { features = false } = {},
): Promise<Map<string, SeenScene>> {
  const { data, cache, signal, onScene } = looking;
  const detector = await requireDetector(looking);
  const folder = cache && `features/${await detectorId(detector)}`;
  const seen = new Map<string, SeenScene>();
  for (const [done, [name, { objects }]] of [...files].entries()) {
    signal?.throwIfAborted();
    onScene?.({ done, total: files.size });
    const image = await sceneImage(data, name);
    if (!image) continue;
    const boxed = objects.flatMap(({ id, box }) => (box ? [{ id, box }] : []));
    const look = async (): Promise<Sight> => {
      const picture = await loadImage(detector.runtime, image).catch((cause: Error) => {
        throw new Error(`The picture of scene ${name}: ${cause.message}`, { cause });
      });
      try {
        const results = await detector.describe(
          picture,
          boxed.map(({ box }) => box),
          { features: features || Boolean(cache) },
        );
        return { size: [picture.shape[1], picture.shape[0]], results };
      } finally {
        picture.dispose();
      }
    };
    const path = `${folder}/${name}-${fingerprint([boxed, image.length])}.safetensors`;
    const { size, results } = await (folder ? cached(detector, cache, path, look) : look());
    // Features are most of the memory, so they are held only if they were asked for.
    const held = features ? results : results.map(withoutFeatures);
    const described = boxed.map(({ id }, at) => [id, held[at]] as const).filter(([, { score }]) => score > 0);
    seen.set(name, { size, objects: new Map(described) });
  }
  if (!seen.size)
    throw new Error(`${data.name} has no picture of these scenes, so the detector has nothing to look at`);
  return seen;
}

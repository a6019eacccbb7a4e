import { type Pixels, readPixels } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import * as v from 'valibot';
import type { Box } from '../conversation.js';
import { decodeText, type Folder, parseJson, validate } from '../folder.js';
import { readPrefabs } from '../simmc/catalogue.js';
import { readDialogues, type Split, splits } from '../simmc/dialogues.js';
import { readSceneFiles } from '../simmc/scenes.js';
import { classOf } from './labels.js';
import { IMAGE_FOLDERS, imageNameOf, sceneImage } from './simmc-images.js';

export interface LabelledBox {
  box: Box;
  label: string;
}

/** RGBA. */
export interface LabelledPixels extends Pixels {
  objects: LabelledBox[];
}

export interface LabelledPicture {
  /** The picture that this one is, or was cut from. One source never serves both training and validation. */
  source: string;
  /** Of its objects. */
  labels: string[];
  read(): Promise<LabelledPixels>;
}

export interface PictureSet {
  /** A crop shows one object from edge to edge. A scene has all its objects boxed. */
  kind: 'crops' | 'scenes';
  pictures: LabelledPicture[];
  /** How many more scenes the split has, whose images are missing. */
  missing?: number;
}

const CROP_INDEX = 'index.json';
const name = v.pipe(v.string('must be text'), v.nonEmpty('is empty'));
const cropIndex = v.array(
  v.object({ file: name, class: name, image: v.nullish(name), split: v.nullish(name, 'train') }),
  'must be a list of { file, class }',
);

async function decode(runtime: Runtime, bytes: Uint8Array | undefined, file: string): Promise<Pixels> {
  if (!bytes) throw new Error(`${file} is missing`);
  try {
    return await readPixels(runtime, bytes);
  } catch (cause) {
    throw new Error(`${file}: ${(cause as Error).message}`, { cause });
  }
}

function readCrops(runtime: Runtime, data: Folder, index: Uint8Array, split: string): PictureSet {
  const entries = validate(cropIndex, parseJson(decodeText(index, CROP_INDEX), CROP_INDEX), CROP_INDEX);
  const wanted = split === 'devtest' ? ['devtest', 'test'] : [split];
  const pictures = entries
    .filter((entry) => wanted.includes(entry.split))
    .map(({ file, class: label, image }): LabelledPicture => {
      const read = async (): Promise<LabelledPixels> => {
        const { width, height, data: bytes } = await decode(runtime, await data.read(file), `${file} of ${data.name}`);
        return { width, height, data: bytes, objects: [{ box: [0, 0, width, height], label }] };
      };
      return { source: image ?? file, labels: [label], read };
    });
  if (pictures.length === 0) throw new Error(`${CROP_INDEX} of ${data.name} has no crop in the split "${split}"`);
  return { kind: 'crops', pictures };
}

async function readSimmcScenes(runtime: Runtime, data: Folder, split: string): Promise<PictureSet> {
  if (!splits.includes(split as Split)) throw new Error(`SIMMC's splits are ${splits.join(', ')}, not "${split}"`);
  const prefabs = await readPrefabs(data);
  const dialogues = await readDialogues(data, '2.0', split as Split);
  const used = dialogues.flatMap(({ exchanges }) => exchanges.map(({ scene }) => scene));
  const sceneOf = new Map(used.map((scene) => [imageNameOf(scene), scene]));
  const pictures: LabelledPicture[] = [];
  for (const [scene, file] of await readSceneFiles(data, sceneOf.values())) {
    const source = imageNameOf(scene);
    if (!(await sceneImage(data, scene))) continue;
    const objects = file.objects.flatMap(({ prefab = '', box }) => {
      const attributes = prefabs.get(prefab);
      return attributes && box ? [{ box, label: classOf(attributes) }] : [];
    });
    const read = async (): Promise<LabelledPixels> => {
      const { width, height, data: bytes } = await decode(runtime, await sceneImage(data, scene), `${source}.png`);
      return { width, height, data: bytes, objects };
    };
    if (objects.length > 0) pictures.push({ source, labels: objects.map(({ label }) => label), read });
  }
  if (pictures.length === 0) {
    const places = `Put them in ${IMAGE_FOLDERS.join(' or ')}, or name a folder of crops with an ${CROP_INDEX}`;
    throw new Error(`${data.name} has no image of a scene in ${split}. ${places}.`);
  }
  return { kind: 'scenes', pictures, missing: sceneOf.size - pictures.length };
}

/** One split of a folder of crops, which has an `index.json`, or of SIMMC's scenes. Pictures are decoded on demand. */
export async function readPictures(runtime: Runtime, data: Folder, split: string): Promise<PictureSet> {
  const index = await data.read(CROP_INDEX);
  return index ? readCrops(runtime, data, index, split) : readSimmcScenes(runtime, data, split);
}

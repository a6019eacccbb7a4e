import type { Folder } from '../folder.js';

/** The official archives unpack into the last two. */
export const IMAGE_FOLDERS = [
  'images',
  'simmc2_scene_images_dstc10_public_part1',
  'simmc2_scene_images_dstc10_public_part2',
];
/** SIMMC's own copies of these cannot be decoded. */
const CORRUPT = new Set(['cloth_store_1416238_woman_4_8', 'cloth_store_1416238_woman_19_0']);

/** Scenes `X` and `m_X` share a picture. */
export function imageNameOf(scene: string): string {
  return scene.replace(/^m_/, '');
}

/** The bytes of a SIMMC scene's PNG, if `data` has a sound one. */
export async function sceneImage(data: Folder, scene: string): Promise<Uint8Array | undefined> {
  const name = imageNameOf(scene);
  for (const folder of CORRUPT.has(name) ? [] : IMAGE_FOLDERS) {
    const bytes = await data.read(`${folder}/${name}.png`);
    if (bytes) return bytes;
  }
  return undefined;
}

import type { ImageInput } from '@deixis/models';
import type { Box, SceneObject } from '../conversation.js';
import type { Detector } from './detector.js';

/** The objects, with a description from the picture for each that has none and whose box covers some of it. */
export async function seeObjects(
  detector: Detector,
  image: ImageInput,
  objects: readonly SceneObject[],
): Promise<SceneObject[]> {
  const unknown = objects.filter(({ box, description }) => box && !description?.trim());
  if (unknown.length === 0) return [...objects];
  const results = await detector.describe(
    image,
    unknown.map(({ box }) => box as Box),
  );
  const seen = new Map(unknown.map((object, at) => [object, results[at]]));
  return objects.map((object) => {
    const result = seen.get(object);
    return result?.score ? { ...object, description: result.description } : object;
  });
}

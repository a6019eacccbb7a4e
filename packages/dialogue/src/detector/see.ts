import { type ImageInput, suppress } from '@deixis/models';
import type { Box, SceneObject } from '../conversation.js';
import type { Detector } from './detector.js';

/** A detector may give one object several labels, and the resolver would take them for several objects. */
const SAME_OBJECT_IOU = 0.7;

async function findObjects(detector: Detector, image: ImageInput): Promise<SceneObject[]> {
  return suppress(await detector.find(image), SAME_OBJECT_IOU)
    .sort((a, b) => a.box[0] - b.box[0])
    .map(({ description, box }, at) => ({ id: at + 1, description, box: box.map(Math.round) as Box }));
}

/**
 * The objects, with a description from the picture for each that has none and whose box covers some of it.
 * With no objects, finds them, and numbers them from the left.
 */
export async function seeObjects(
  detector: Detector,
  image: ImageInput,
  objects?: readonly SceneObject[],
): Promise<SceneObject[]> {
  if (!objects) return findObjects(detector, image);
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

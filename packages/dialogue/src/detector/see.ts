import { type ImageInput, loadImage, type Picture } from '@deixis/models';
import type { Box, SceneObject } from '../conversation.js';
import { Swatches } from '../picture/swatches.js';
import type { Detector } from './detector.js';

/**
 * A label that scores less is mostly wrong (10 of 14 held-out crops), as it is for a thing unlike those in training.
 * A wrong noun would hide the object from the resolver, which can still go by its colours alone.
 */
const SURE = 0.6;

async function descriptionsOf(detector: Detector, picture: Picture, boxes: Box[]): Promise<(string | undefined)[]> {
  const results = await detector.describe(picture, boxes);
  const unsure = [...boxes.keys()].filter((at) => results[at].score > 0 && results[at].score < SURE);
  const descriptions = results.map(({ score, description }) => (score > 0 ? description : undefined));
  if (unsure.length === 0) return descriptions;
  const swatches = new Swatches(picture);
  const colours = await swatches.colours(unsure.map((at) => boxes[at])).finally(() => swatches.dispose());
  for (const [nth, at] of unsure.entries()) descriptions[at] = colours[nth];
  return descriptions;
}

/** The objects, with a description from the picture for each that has none and whose box covers some of it. */
export async function seeObjects(
  detector: Detector,
  image: ImageInput,
  objects: readonly SceneObject[],
  signal?: AbortSignal,
): Promise<SceneObject[]> {
  const unknown = objects.filter(({ box, description }) => box && !description?.trim());
  if (unknown.length === 0) return [...objects];
  const picture = await loadImage(detector.runtime, image, { signal });
  const boxes = unknown.map(({ box }) => box as Box);
  const descriptions = await descriptionsOf(detector, picture, boxes).finally(() => picture.dispose());
  const seen = new Map(unknown.map((object, at) => [object, descriptions[at]]));
  return objects.map((object) => (seen.get(object) ? { ...object, description: seen.get(object) } : object));
}

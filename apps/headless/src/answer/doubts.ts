import type { SceneObject } from '@deixis/dialogue';
import type { Box, Size } from '@deixis/models';
import { excerpt } from './summary.js';

const boxFormat = 'A box is [x, y, width, height], in pixels.';

/** Likely slips in a valid list of objects, which would otherwise show only as a poor answer. */
export function doubtsAbout(objects: SceneObject[], picture: Size | undefined): string[] {
  if (objects.length === 0) return ['"objects" is empty. Leave it out to have the objects found in an "image".'];
  const undescribed = objects.every(({ description }) => !description?.trim());
  return [
    ...(undescribed ? ['No object has a "description", so only a place or the dialogue can pick one.'] : []),
    ...(picture ? doubtsAboutBoxes(objects, picture) : []),
  ];
}

function doubtsAboutBoxes(objects: SceneObject[], { width, height }: Size): string[] {
  const boxes = objects.flatMap(({ box }) => (box ? [box] : []));
  if (boxes.length > 0 && boxes.every((box) => Math.max(...box) <= 1))
    return [`Every box is at most one pixel across. ${boxFormat}`];
  const isOutside = ([x, y, w, h]: Box): boolean =>
    Math.abs(2 * x + w - width) > width || Math.abs(2 * y + h - height) > height;
  const ids = objects.filter(({ box }) => box && isOutside(box)).map(({ id }) => id);
  if (ids.length === 0) return [];
  return [`Mostly outside the ${width} × ${height} picture: id ${excerpt(ids.join(', '), 60)}. ${boxFormat}`];
}

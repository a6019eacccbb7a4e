export interface Size {
  width: number;
  height: number;
}

/** The form in which boxes enter and leave the library. */
export type Box = [x: number, y: number, width: number, height: number];
/** The form of the GPU's box operations. */
export type Corners = [left: number, top: number, right: number, bottom: number];
/** The form that DETR and its descendants predict. */
export type Centred = [x: number, y: number, width: number, height: number];

type Four = ArrayLike<number>;

export function toCorners(box: Four): Corners {
  return [box[0], box[1], box[0] + box[2], box[1] + box[3]];
}

export function fromCorners(corners: Four): Box {
  return [corners[0], corners[1], corners[2] - corners[0], corners[3] - corners[1]];
}

export function toCentred(box: Four): Centred {
  return [box[0] + box[2] / 2, box[1] + box[3] / 2, box[2], box[3]];
}

export function fromCentred(centred: Four): Box {
  return [centred[0] - centred[2] / 2, centred[1] - centred[3] / 2, centred[2], centred[3]];
}

/** It serves for all three forms. */
export function scaleBox(box: Four, scaleX: number, scaleY = scaleX): Box {
  return [box[0] * scaleX, box[1] * scaleY, box[2] * scaleX, box[3] * scaleY];
}

/** The part of the box that lies in a picture. It is empty if none does. */
export function clipBox(box: Four, { width, height }: Size): Box {
  return fromCorners(toCorners(box).map((value, index) => Math.min(Math.max(value, 0), index % 2 ? height : width)));
}

export function area(box: Four): number {
  return Math.max(box[2], 0) * Math.max(box[3], 0);
}

function overlap(a: Four, b: Four, axis: 0 | 1): number {
  return Math.max(0, Math.min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - Math.max(a[axis], b[axis]));
}

function span(a: Four, b: Four, axis: 0 | 1): number {
  return Math.max(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - Math.min(a[axis], b[axis]);
}

export function intersection(a: Four, b: Four): number {
  return overlap(a, b, 0) * overlap(a, b, 1);
}

/** Intersection over union. An empty box overlaps nothing, not even itself. */
export function iou(a: Four, b: Four): number {
  const shared = intersection(a, b);
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

/** IoU, less the share of the smallest enclosing box that neither box covers. */
export function generalizedIou(a: Four, b: Four): number {
  const hull = span(a, b, 0) * span(a, b, 1);
  const union = area(a) + area(b) - intersection(a, b);
  return iou(a, b) - (hull > 0 ? (hull - union) / hull : 0);
}

/** Non-maximum suppression: best first, less each item whose IoU with a better one that stays is over the threshold. */
export function suppress<Item extends { box: Four; score: number }>(
  items: readonly Item[],
  iouThreshold: number,
  limit = Number.POSITIVE_INFINITY,
): Item[] {
  const kept: Item[] = [];
  for (const item of items.toSorted((a, b) => b.score - a.score)) {
    if (kept.length >= limit) break;
    if (kept.every(({ box }) => iou(box, item.box) <= iouThreshold)) kept.push(item);
  }
  return kept;
}

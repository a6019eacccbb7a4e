import { ceilDiv, packWidth } from '../core/shape.js';

/** What a shader with one thread for each pack, 256 to a workgroup, needs from its launch. */
export interface FlatLayout {
  options: { WIDTH: number };
  packs: number;
  workgroups: number;
}

export function threadPerPack(size: number, width = packWidth(size)): FlatLayout {
  return { options: { WIDTH: width }, packs: size / width, workgroups: ceilDiv(size / width, 256) };
}

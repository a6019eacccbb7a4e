/** Constants about the cells of feature maps. They follow from sizes alone, so the CPU makes them. */
import type { Runtime, Tensor } from '@deixis/runtime';
import type { Size } from '../images/geometry.js';
import { sinePositions } from '../layers/detr.js';
import type { ImageBatch } from './grounder.js';

export interface Level extends Size {
  /** The cells that are not padding, for each picture; or for all of them, if none is padded. */
  valid: Size[];
}

interface Cell {
  level: number;
  /** The place of its picture in `Level.valid`. */
  picture: number;
  /** Its centre, as shares of the unpadded map. */
  x: number;
  y: number;
  padding: boolean;
}

export function levelOf({ pixelValues, sizes = [] }: ImageBatch, map: Tensor): Level {
  const whole = { height: pixelValues.shape[1], width: pixelValues.shape[2] };
  const [, height, width] = map.shape;
  const padded = sizes.some((size) => size.width < whole.width || size.height < whole.height);
  const valid = (padded ? sizes : [whole]).map((size) => ({
    width: Math.ceil((size.width * width) / whole.width),
    height: Math.ceil((size.height * height) / whole.height),
  }));
  return { height, width, valid };
}

const cellCount = (levels: Level[]): number => levels.reduce((sum, { height, width }) => sum + height * width, 0);

/** [rows, cells, values]: something about each cell, level after level. */
export function cellTable(rt: Runtime, levels: Level[], rows: number, describe: (cell: Cell) => number[]): Tensor {
  const values: number[] = [];
  for (let row = 0; row < rows; row++) {
    for (const [level, { height, width, valid }] of levels.entries()) {
      const picture = row % valid.length;
      for (let cell = 0; cell < height * width; cell++) {
        const x = ((cell % width) + 0.5) / valid[picture].width;
        const y = (Math.floor(cell / width) + 0.5) / valid[picture].height;
        values.push(...describe({ level, picture, x, y, padding: x > 1 || y > 1 }));
      }
    }
  }
  return rt.tensor(values, [rows, cellCount(levels), values.length / rows / cellCount(levels)]);
}

/** [B or 1, cells, channels] */
export function cellPositions(rt: Runtime, levels: Level[], channels: number, offset = 0): Tensor {
  const shape = [levels[0].valid.length, cellCount(levels), channels];
  const positions = new Float32Array(shape[0] * shape[1] * channels);
  for (let picture = 0, at = 0; picture < shape[0]; picture++) {
    for (const { height, width, valid } of levels) {
      const { height: validHeight, width: validWidth } = valid[picture];
      positions.set(sinePositions({ height, width, validHeight, validWidth, channels, offset }), at);
      at += height * width * channels;
    }
  }
  return rt.tensor(positions, shape);
}

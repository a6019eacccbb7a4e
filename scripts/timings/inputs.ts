// Seeded inputs of any size, on which nothing was tuned.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Conversation } from '@deixis/dialogue';
import sharp from 'sharp';
import { root } from '../workspaces.js';

const COLOURS = ['red', 'teal', 'olive', 'silver', 'black', 'cream', 'violet'];
const THINGS = ['kettle', 'lamp', 'folder', 'helmet', 'stool', 'radio', 'vase', 'crate', 'scarf', 'drill', 'tray'];

export const scratch = mkdtempSync(join(tmpdir(), 'deixis-timings-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function saved(name: string, contents: string | Uint8Array): string {
  writeFileSync(join(scratch, name), contents);
  return join(scratch, name);
}

const thing = (index: number): string => `${COLOURS[index % COLOURS.length]} ${THINGS[index % THINGS.length]}`;

export function sentences(count: number): string[] {
  const sentence = (index: number): string => `Is the ${thing(index)}${' by the window'.repeat(index % 5)} for sale?`;
  return Array.from({ length: count }, (_, index) => sentence(index));
}

/** It has an odd number of messages, so that the user's comes last. */
export function conversation(objects: number, messages: number): Conversation {
  return {
    objects: Array.from({ length: objects }, (_, id) => ({
      id,
      description: thing(id),
      box: [20 * (id % 45), 12 * Math.floor(id / 45), 18, 10],
    })),
    messages: sentences(messages).map((content, index) =>
      index % 2 ? { role: 'assistant', content: 'Yes, it is.', objects: [index % objects] } : { role: 'user', content },
    ),
  };
}

export function photo(width: number, height: number): Promise<Uint8Array> {
  return sharp(join(root, 'apps/headless/example/shop.svg')).resize(width, height, { fit: 'fill' }).jpeg().toBuffer();
}

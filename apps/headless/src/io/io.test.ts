import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolders } from '../../../../tests/support/scratch.js';
import { readText, writeWhole } from './files.js';
import { plain, toJson } from './terminal.js';

const scratch = scratchFolders();
const anyText = fc.string({
  unit: fc.oneof(fc.constantFrom(...'\x1b\x07\x9b\r\n\u202e'), fc.string({ unit: 'binary' })),
});

test('text reaches the terminal with no control character', () => {
  expect(plain('a\x1b[2J\r\nb é 👗')).toBe('a\\u001b[2J b é 👗');
  fc.assert(
    fc.property(anyText, (text) => !/[\p{Cc}\u202e]/u.test(plain(text) + toJson(text))),
    { seed: 1 },
  );
});

test('JSON gives the text back exactly', () => {
  fc.assert(
    fc.property(anyText, (text) => JSON.parse(toJson({ text })).text === text),
    { seed: 2 },
  );
});

test('reading drops a byte order mark, and names what is wrong with a file', async () => {
  const path = join(scratch(), 'text');
  await expect(readText(path, 1)).rejects.toThrow(`Cannot read ${path}: no such file or directory.`);
  writeFileSync(path, '\ufeffcafé');
  expect(await readText(path, 1)).toBe('café');
  writeFileSync(path, 'café', 'latin1');
  await expect(readText(path, 1)).rejects.toThrow(/is not UTF-8/);
  writeFileSync(path, Buffer.alloc(2 ** 20 + 1, 'a'));
  await expect(readText(path, 1)).rejects.toThrow(/over the limit of 1 MB/);
});

test('writing keeps a link, takes a view of a buffer, and leaves no temporary file', () => {
  const folder = scratch();
  writeFileSync(join(folder, 'real'), 'old');
  symlinkSync(join(folder, 'real'), join(folder, 'link'));
  writeWhole(join(folder, 'link'), new TextEncoder().encode('a new one').subarray(2, 5));
  expect(readFileSync(join(folder, 'real'), 'utf8')).toBe('new');
  expect(lstatSync(join(folder, 'link')).isSymbolicLink()).toBe(true);
  expect(readdirSync(folder)).toEqual(['link', 'real']);
  expect(() => writeWhole(folder, 'x')).toThrow(/Cannot write/);
});

import { describe, expect, test } from 'vitest';
import { expectClose } from '../../test/compare.js';
import images from '../../test/fixtures/images.json';
import { privateRuntime, testRuntime } from '../../test/runtime.js';
import { memoryFiles } from '../sources/files.js';
import { loadImage, readPixels } from './image.js';
import { preprocess } from './preprocess.js';
import { readPreprocessing } from './preprocessor-config.js';

const rt = await testRuntime();
const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const fileNamed = (wanted) => bytesOf(images.files.find(({ name }) => name === wanted).file);
const rgbOf = ({ width, height, data }) => ({ width, height, rgb: [...data].filter((_, index) => index % 4 < 3) });
const read = async (image) => rgbOf(await readPixels(rt, image));

test.each(images.files)('$name decodes as in Pillow', async ({ file, width, height, rgb }) => {
  expect(await read(bytesOf(file))).toEqual({ width, height, rgb: [...bytesOf(rgb)] });
});

test('a file may be bytes, a part of a buffer, a Blob or a URL', async () => {
  const file = fileNamed('PNG');
  const forms = [
    file.buffer,
    Uint8Array.of(0, ...file).subarray(1),
    new Blob([file]),
    `data:;base64,${images.files[0].file}`,
  ];
  for (const form of forms) expect(await read(form)).toEqual(await read(file));
});

test('raw pixels may be RGBA, RGB or grey', async () => {
  const uploaded = async (...data) => read(await loadImage(rt, { width: 1, height: 2, data: Uint8Array.from(data) }));
  expect((await uploaded(1, 2, 3, 0, 4, 5, 6, 9)).rgb).toEqual([1, 2, 3, 4, 5, 6]);
  expect((await uploaded(1, 2, 3, 4, 5, 6)).rgb).toEqual([1, 2, 3, 4, 5, 6]);
  expect((await uploaded(7, 200)).rgb).toEqual([7, 7, 7, 200, 200, 200]);
});

test('a texture gives its colours in RGB order', async () => {
  const texture = rt.device.createTexture({ size: [2, 1], format: 'bgra8unorm', usage: 2 | 4 });
  rt.device.queue.writeTexture({ texture }, Uint8Array.of(1, 2, 3, 255, 4, 5, 6, 0), {}, [2, 1]);
  expect(await read(texture)).toEqual({ width: 2, height: 1, rgb: [3, 2, 1, 6, 5, 4] });
});

test.runIf(globalThis.ImageBitmap)(
  'a video frame, and a bitmap wider than any texture, keep their pixels',
  async () => {
    const pixels = (width) =>
      new ImageData(
        Uint8ClampedArray.from({ length: width * 8 }, (_, i) => (i % 4 < 3 ? i % 251 : 255)),
        width,
      );
    const wide = pixels(rt.device.limits.maxTextureDimension2D + 5);
    expect(await read(await createImageBitmap(wide))).toEqual(rgbOf(wide));
    const frame = new VideoFrame(pixels(4).data, { format: 'RGBA', codedWidth: 4, codedHeight: 2, timestamp: 0 });
    expect(await read(frame)).toEqual(rgbOf(pixels(4)));
    frame.close();
  },
);

test('what is not a picture is refused, and nothing stays allocated', async () => {
  const runtime = await privateRuntime();
  const huge = fileNamed('PNG');
  huge.set([0, 0, 0x27, 0x11, 0, 0, 0x27, 0x10], 16);
  const refusals = [
    [huge, /10001×10000 pixels are over the limit of 100 megapixels/],
    [new Uint8Array(), /it is empty/],
    [new TextEncoder().encode('<!doctype html><title>Not found</title>'), /not a PNG, JPEG or WebP file/],
    [fileNamed('PNG').subarray(0, 60), /truncated or damaged/],
    [fileNamed('JPEG').subarray(0, -60), /truncated or damaged/],
    [fileNamed('WebP').subarray(0, -20), /truncated or damaged/],
    [{ width: 2, height: 2, data: new Uint8Array(7) }, /7 bytes are not 2×2 pixels/],
    [{ width: 1, height: 1, data: new Float32Array(4) }, /must be a Uint8Array/],
    [{ width: 0, height: 2, data: new Uint8Array() }, /its size is 0×2/],
    [{ width: 2, height: 2 }, /not an image/],
    [undefined, /not an image/],
  ];
  for (const [index, [image, message]] of refusals.entries())
    await expect(loadImage(runtime, image), `${index}`).rejects.toThrow(message);
  expect(runtime.stats().liveBytes).toBe(0);
});

describe('preprocessing', () => {
  const settingsOf = (files) =>
    readPreprocessing(
      memoryFiles(Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)]))),
    );

  test.each(images.preprocessed)("equals Python's for $name", async ({ files, image, shape, values }) => {
    const { pixelValues } = preprocess(await loadImage(rt, bytesOf(image)), await settingsOf(files));
    expect(pixelValues.shape).toEqual(shape);
    expectClose(await pixelValues.read(), values);
  });

  test('swaps channels, and pads with zeros after normalising', async () => {
    const picture = await loadImage(rt, { width: 1, height: 1, data: Uint8Array.of(10, 20, 30) });
    const { pixelValues, size } = preprocess(picture, { bgr: true, mean: [1, 2, 3], std: [1, 1, 1], padTo: 2 });
    expect([size, pixelValues.shape]).toEqual([{ width: 1, height: 1 }, [1, 2, 2, 3]]);
    expect([...(await pixelValues.read())]).toEqual([29, 18, 7, ...Array(9).fill(0)]);
  });

  test.each([
    [{ image_processor_type: 'SiglipImageProcessor' }, /image_processor_type is "SiglipImageProcessor"/],
    [{ resample: 0 }, /resample is 0/],
    [{ image_std: [1, 0, 1] }, /image_std is \[1,0,1]/],
    [{ size: { height: 1e6, width: 5 } }, /height is 1000000/],
  ])('refuses %j', async (config, message) => {
    const files = { 'preprocessor_config.json': { image_processor_type: 'DetrImageProcessor', ...config } };
    await expect(settingsOf(files)).rejects.toThrow(message);
  });
});

// A layer in the app's render loop: it reads the app's texture and buffer, and draws to the app's texture.
import { bindingOf, capture, createRuntime, fromTexture, linear, toTexture, wrapBuffer } from 'deixis/runtime';

export default async function ownDevice(device: GPUDevice): Promise<unknown> {
  const { TEXTURE_BINDING, STORAGE_BINDING, RENDER_ATTACHMENT } = GPUTextureUsage;
  const { STORAGE, COPY_DST, MAP_READ } = GPUBufferUsage;
  const format = 'rgba8unorm';
  const frame = device.createTexture({ size: [64, 64], format, usage: RENDER_ATTACHMENT | TEXTURE_BINDING });
  const filtered = device.createTexture({ size: [64, 64], format, usage: STORAGE_BINDING | TEXTURE_BINDING });
  const mixer = device.createBuffer({ size: 48, usage: STORAGE | COPY_DST });

  const rt = await createRuntime({ device });
  const weight = wrapBuffer(rt, mixer, [3, 4]);
  const filter = await capture(rt, () => {
    const colours = linear(fromTexture(rt, frame), weight);
    toTexture(colours, filtered);
    return colours;
  });

  // Each frame: draw, then filter, in one submit. This mixer swaps red and blue.
  device.queue.writeBuffer(mixer, 0, new Float32Array([0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0]));
  const encoder = device.createCommandEncoder();
  const red: GPURenderPassColorAttachment = {
    view: frame.createView(),
    clearValue: [1, 0, 0, 1],
    loadOp: 'clear',
    storeOp: 'store',
  };
  encoder.beginRenderPass({ colorAttachments: [red] }).end();
  filter.encode(encoder);
  // The result is a buffer too, for a bind group or a copy.
  const { buffer, offset } = bindingOf(filter.result);
  const firstPixel = device.createBuffer({ size: 12, usage: COPY_DST | MAP_READ });
  encoder.copyBufferToBuffer(buffer, offset, firstPixel, 0, 12);
  device.queue.submit([encoder.finish()]);

  await firstPixel.mapAsync(GPUMapMode.READ);
  filter.dispose();
  rt.destroy(); // The device, the textures and the buffer live on.
  return [...new Float32Array(firstPixel.getMappedRange())];
}

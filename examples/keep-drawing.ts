// On a borrowed device, long work reaches the GPU a few milliseconds at a time, so frames get through.
import { createRuntime, matmul, type Tensor } from 'deixis/runtime';

export default async function keepDrawing(device: GPUDevice): Promise<unknown> {
  const rt = await createRuntime({ device, aheadMs: 8 }); // 8 is the default.
  const identity = Float32Array.from({ length: 256 * 256 }, (_, i) => Number(i % 257 === 0));
  const weight = rt.tensor(identity, [256, 256]);
  let done = false;
  const work = rt.scope(() => {
    let x: Tensor = weight;
    for (let layer = 0; layer < 120; layer++) x = matmul(x, weight);
    return x.read().finally(() => {
      done = true;
    });
  });

  // How many of the 120 dispatches had been submitted when each of the app's frames was.
  const frames: number[] = [];
  while (!done) {
    await new Promise(requestAnimationFrame);
    frames.push(rt.stats().dispatches);
    device.queue.submit([device.createCommandEncoder().finish()]);
    await device.queue.onSubmittedWorkDone();
  }
  const [corner] = await work;
  rt.destroy();
  return { corner, frames };
}

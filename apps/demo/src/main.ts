import { createRuntime } from '@deixis/runtime';
import { startBenchmarks } from './benchmarks.js';
import { startChat } from './chat.js';
import { byId, messageOf } from './dom.js';
import { exampleScene } from './scene.js';
import { showScene } from './stage.js';

function explainMissingGpu(cause: string): void {
  byId('adapter').textContent = 'No WebGPU';
  byId('no-webgpu-cause').textContent = cause;
  byId('no-webgpu').hidden = false;
}

async function start(): Promise<void> {
  const [runtime] = await Promise.all([
    createRuntime().catch((error) => explainMissingGpu(messageOf(error))),
    exampleScene().then(showScene),
  ]);
  if (!runtime) return;
  const { name, software } = runtime.adapter;
  byId('adapter').textContent = `WebGPU on ${name}${software ? ', a software adapter' : ''}`;
  runtime.device.lost.then(({ message }) => explainMissingGpu(`The GPU device was lost. ${message}`));
  await Promise.all([startChat(runtime), startBenchmarks()]);
}

start().catch((error) => {
  byId('problem').textContent = messageOf(error);
});

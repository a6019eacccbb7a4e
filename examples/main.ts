// Runs the examples on one device, which stands for the app's own. `?only=a,b` picks some.
import customOperation from './custom-operation.js';
import inAWorker from './in-a-worker.js';
import keepDrawing from './keep-drawing.js';
import loading from './loading.js';
import ownDevice from './own-device.js';
import severalModels from './several-models.js';

const examples = { ownDevice, customOperation, keepDrawing, loading, severalModels, inAWorker };
const query = new URLSearchParams(location.search);
const model = query.get('model') ?? 'sentence-transformers/all-MiniLM-L6-v2';

async function runExamples(): Promise<Record<string, unknown>> {
  // The first request can fail while the browser's GPU process is still starting.
  const adapter = (await navigator.gpu.requestAdapter()) ?? (await navigator.gpu.requestAdapter());
  if (!adapter) throw new Error('This browser has no WebGPU adapter.');
  const device = await adapter.requestDevice();
  const results: Record<string, unknown> = {};
  device.onuncapturederror = ({ error }) => Object.assign(results, { uncaptured: error.message });
  for (const [name, example] of Object.entries(examples)) {
    if (query.get('only')?.split(',').includes(name) === false) continue;
    results[name] = await example(device, model, query.get('endpoint') ?? undefined).catch(String);
  }
  return results;
}

runExamples()
  .catch(String)
  .then((results) => {
    document.body.append(
      Object.assign(document.createElement('pre'), { textContent: JSON.stringify(results, null, 2) }),
    );
  });

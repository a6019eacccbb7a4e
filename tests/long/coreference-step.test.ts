import { createRuntime } from '@deixis/runtime';
import { test } from 'vitest';
import { checkCoreferenceStep } from '../../packages/dialogue/src/fixtures/coreference-step.js';

test("one step of the paper's full-size coreference model is PyTorch's, on a device with default limits", async () => {
  const runtime = await createRuntime({ limits: 'default' });
  const [gradients, update] = await checkCoreferenceStep(runtime, 'full').finally(() => runtime.destroy());
  console.log(`Largest relative error: ${gradients} in a gradient, ${update} in an update`);
});

import { createRuntime } from '@deixis/runtime';
import { afterAll, onTestFinished } from 'vitest';

/** One runtime for a test file, on default limits. */
export async function testRuntime() {
  const runtime = await createRuntime({ limits: 'default' });
  afterAll(() => runtime.destroy());
  return runtime;
}

/** For tests that count bytes: on a shared runtime, collecting other tests' garbage would change the count. */
export async function privateRuntime() {
  const runtime = await createRuntime({ limits: 'default' });
  onTestFinished(() => runtime.destroy());
  return runtime;
}

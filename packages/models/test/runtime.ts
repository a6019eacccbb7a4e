import { createRuntime } from '@deixis/runtime';
import { afterAll } from 'vitest';

/** One runtime for a test file, on default limits. */
export async function testRuntime() {
  const runtime = await createRuntime({ limits: 'default' });
  afterAll(() => runtime.destroy());
  return runtime;
}

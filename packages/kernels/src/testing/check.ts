import { chooseVariant, planKernel, usableVariants } from '../core/plan.js';
import { targetOf } from '../core/target.js';
import type { Verdict } from './compare.js';
import { Random } from './random.js';
import { type Case, inputsOf, type Suite } from './suite.js';
import { prepareTrial } from './trial.js';

export interface CheckResult extends Verdict {
  kernel: string;
  case: string;
  variant: string;
}

/** Checks every variant that can run a case on this device against the float64 reference. */
export function checkCase<Problem>(
  device: GPUDevice,
  suite: Suite<Problem>,
  testCase: Case<Problem>,
): Promise<CheckResult[]> {
  const { kernel } = suite;
  const { problem } = testCase;
  const target = targetOf(device);
  const inputs = inputsOf(suite, testCase, new Random(1));
  const expected = suite.reference(problem, inputs);
  // Just small enough to cut the largest operand in two.
  const largest = Math.max(...Object.values({ ...inputs, ...expected }).map(({ length }) => 4 * length));
  const pageBytes = testCase.paged ? 2 ** (Math.ceil(Math.log2(largest)) - 1) : undefined;

  async function checkVariant(variant: string): Promise<Verdict> {
    const plan = planKernel(kernel, problem, target, variant);
    // Most counts do not fill seven rows, so there are surplus workgroups, which must not write.
    const launches = testCase.huge ? plan.launches : plan.launches.map((launch) => ({ ...launch, gridRows: 7 }));
    const trial = await prepareTrial(device, { ...plan, launches }, inputs, expected, pageBytes);
    return trial.check().finally(trial.destroy);
  }

  const chosenOnly = testCase.huge && target.adapterClass !== 'hardware';
  const variants = chosenOnly ? [chooseVariant(kernel, problem, target)] : usableVariants(kernel, problem, target);
  return Promise.all(
    variants.map(async (variant) => {
      const verdict = await checkVariant(variant).catch((error: Error) => ({ error: 0, fault: error.message }));
      return { kernel: kernel.name, case: testCase.name, variant, ...verdict };
    }),
  );
}

import { chooseVariant, planKernel, usableVariants } from '@deixis/kernels';
import { type Case, inputsOf, prepareTrial, Random, type Suite, suites } from '@deixis/kernels/testing';
import type { Runtime } from '@deixis/runtime';
import type { Job } from './options.js';
import { type Contender, type Row, race } from './rows.js';

async function raceVariants(rt: Runtime, suite: Suite, testCase: Case<unknown>): Promise<Omit<Row, 'name'>> {
  const { kernel } = suite;
  const { problem } = testCase;
  const inputs = inputsOf(suite, testCase, new Random(1));
  const expected = suite.reference(problem, inputs);
  const chosen = chooseVariant(kernel, problem, rt.target, rt.variants[kernel.name]);
  const contenders = usableVariants(kernel, problem, rt.target).map(
    (variant): Contender => ({
      name: variant,
      ours: variant === chosen,
      async prepare() {
        const trial = await prepareTrial(rt.device, planKernel(kernel, problem, rt.target, variant), inputs, expected);
        const run = (times: number): Promise<void> => {
          trial.run(times);
          return rt.sync();
        };
        return { check: trial.check, run, dispose: trial.destroy };
      },
    }),
  );
  const words = [...Object.values(inputs), ...Object.values(expected)].reduce((total, { length }) => total + length, 0);
  return {
    kind: 'kernel',
    flops: suite.flops?.(problem),
    bytes: suite.bytes?.(problem) ?? 4 * words,
    entries: await race(contenders),
  };
}

/** A row for each benchmark case, with every variant that can run it. */
export function kernelJobs(rt: Runtime): Job<Row>[] {
  return suites.flatMap((suite) =>
    suite.cases
      .filter(({ benchmark }) => benchmark)
      .map((testCase) => {
        const name = `${suite.kernel.name} ${testCase.name}`;
        return { name, run: async () => ({ name, ...(await raceVariants(rt, suite, testCase)) }) };
      }),
  );
}

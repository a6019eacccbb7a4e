import { afterEach, expect, test, vi } from 'vitest';
import { nudgeUntil } from './nudge.js';

afterEach(() => vi.unstubAllGlobals());

/** How many round trips are made, on a clock that each one moves on by 1 ms, if the wait ends at `doneAt`. */
async function nudges(userAgent, isFallbackAdapter, doneAt) {
  let [trips, finish] = [0];
  vi.stubGlobal('navigator', { userAgent });
  vi.stubGlobal('performance', { now: () => trips });
  const device = {
    adapterInfo: { isFallbackAdapter },
    pushErrorScope() {},
    popErrorScope: async () => ++trips === doneAt && finish(),
  };
  await nudgeUntil(
    device,
    new Promise((resolve) => {
      finish = resolve;
    }),
  );
  return trips;
}

test.each([
  ['X11; Linux x86_64 Chrome/156', false, 2, 2],
  ['X11; Linux x86_64 Chrome/156', false, 99, 4],
  ['X11; Linux x86_64 Chrome/156', true, 2, 0],
  ['Linux; Android 16 Chrome/156', false, 2, 0],
  ['Macintosh Chrome/156', false, 2, 0],
])('%s, software %s, done after %i: %i nudges', async (agent, software, doneAt, expected) => {
  expect(await nudges(agent, software, doneAt)).toBe(expected);
});

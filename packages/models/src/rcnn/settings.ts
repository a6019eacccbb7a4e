import { type ModelConfig, refuse } from '../architectures/config.js';

type Setting = boolean | number | readonly number[];

const LONGEST_LIST = 12;

const isAmount = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value < 2 ** 31;

/** Each of `defaults`, or the config's value for it, which must be of the same kind: counts stay whole. */
export function settingsOf<Settings extends Record<string, Setting>>(
  config: ModelConfig,
  defaults: Settings,
): Settings {
  const entries = Object.entries(defaults).map(([key, fallback]) => {
    const value = config[key] ?? fallback;
    if (typeof fallback === 'boolean') {
      if (typeof value !== 'boolean') refuse(key, value, 'true or false');
    } else if (typeof fallback === 'number') {
      const whole = Number.isInteger(fallback);
      const valid = isAmount(value) && (whole ? Number.isInteger(value) && value !== 0 : (value as number) <= 1);
      if (!valid) refuse(key, value, whole ? 'a whole number above 0' : 'a number from 0 to 1');
    } else {
      const sized = Array.isArray(value) && value.length > 0 && value.length <= LONGEST_LIST;
      if (!sized || !value.every((item) => isAmount(item) && item > 0)) {
        refuse(key, value, `a list of 1 to ${LONGEST_LIST} numbers above 0`);
      }
    }
    return [key, value];
  });
  return Object.fromEntries(entries);
}

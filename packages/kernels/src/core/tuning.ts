import type { Kernel } from './plan.js';

/** The variants that were fastest on one adapter. `deixis tune` writes it. */
export interface TuningTable {
  version: 1;
  adapter: string;
  /** From `tuningKey` to a variant's name. */
  variants: Record<string, string>;
}

/** Fields that set values but not the amount of work. */
const VALUES = new Set([
  'eps',
  'scale',
  'seed',
  'p',
  'step',
  'lr',
  'betas',
  'weightDecay',
  'ignoreIndex',
  'past',
  'capacity',
]);
/** Sizes that change from call to call. They count by their power of two, so that a table serves other lengths. */
const LENGTHS = new Set(['height', 'width', 'm', 'batch', 'rows', 'queries', 'keys', 'maskRows', 'tokens', 'outer']);

export function tuningKey<Problem>(kernel: Kernel<Problem>, problem: Problem): string {
  const fields = Object.entries(problem as object)
    .filter(([name, value]) => value && !VALUES.has(name))
    .map(([name, value]) => {
      if (value === true || name === 'dropout') return name;
      return LENGTHS.has(name)
        ? `${name}<=${2 ** Math.ceil(Math.log2(value))}`
        : `${name}=${JSON.stringify(value).replaceAll('"', '')}`;
    });
  return [kernel.name, ...fields.sort()].join(' ');
}

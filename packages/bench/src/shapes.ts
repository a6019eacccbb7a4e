import { type Suite, suites } from '@deixis/kernels/testing';
import { GRAMMARS, type Grammar, type Sizes } from './grammars.js';

/** A problem that a user typed. It is plain data. */
export interface TypedShape {
  kernel: string;
  /** Its sizes and options, tidied. */
  name: string;
  problem: Record<string, unknown>;
}

/** 1 GiB of f32. */
const MOST_VALUES = 2 ** 28;
const MOST_FLOPS = { hardware: 4e12, software: 1e10 };
const COUNT = /^[1-9]\d*$/;

function sameWord(word: string): (name: string) => boolean {
  return (name) => name.toLowerCase() === word.toLowerCase();
}

function parseOption(word: string, { options }: Grammar): [name: string, value: unknown] {
  const [, key, value] = /^([^=]*)(?:=(.*))?$/.exec(word) ?? [];
  const name = Object.keys(options).find(sameWord(key));
  if (!name) throw new Error(`there is no option "${key}". The options are ${Object.keys(options).join(', ')}`);
  const kind = options[name];
  if (kind === 'flag' && [undefined, 'true', 'false'].includes(value)) return [name, value !== 'false'];
  if (kind === 'count' && COUNT.test(value)) return [name, Number(value)];
  if (kind === 'whole' && /^\d+$/.test(value)) return [name, Number(value)];
  if (typeof kind !== 'string' && kind.includes(value)) return [name, value];
  const forms =
    typeof kind === 'string'
      ? { flag: 'true|false', count: 'N, a whole number above 0', whole: 'N, a whole number' }[kind]
      : kind.join('|');
  throw new Error(`write "${word}" as ${name}=${forms}`);
}

function parseWords([first, written = '', ...rest]: string[]): TypedShape {
  const [kernel, grammar] = [...GRAMMARS].find(([name]) => sameWord(first)(name)) ?? [];
  if (!kernel || !grammar) throw new Error(`it must start with one of ${[...GRAMMARS.keys()].join(', ')}`);
  const numbers = written.split(/[x×]/i);
  if (numbers.length !== grammar.sizes.length || !numbers.every((size) => COUNT.test(size))) {
    const example = grammar.sizes.map(() => 64).join('x');
    throw new Error(`${kernel} takes ${grammar.sizes.join(' x ')}, as whole numbers above 0: "${kernel} ${example}"`);
  }
  const sizes = Object.fromEntries(grammar.sizes.map((name, i) => [name, Number(numbers[i])]));
  const options = rest.map((word) => parseOption(word, grammar));
  const fields = { ...sizes, ...grammar.defaults, ...Object.fromEntries(options) } as Sizes;
  if (grammar.values(fields) > MOST_VALUES) throw new Error('its operands are over the limit of 1 GiB');
  const problem = { ...fields, ...grammar.derive?.(fields) };
  const notes = options.map(([name, value]) => (value === true ? name : `${name}=${value}`));
  return { kernel, name: [numbers.join('x'), ...notes].join(' '), problem };
}

/** Reads a kernel's name, its sizes and its options, as in `matmul 512x768x768 transposeB activation=gelu`. */
export function parseShape(text: string): TypedShape {
  try {
    return parseWords(text.trim().split(/[\s,]+/));
  } catch (error) {
    throw new Error(`Cannot use the shape "${text}": ${(error as Error).message}.`);
  }
}

export function suiteOf(kernel: string): Suite {
  const suite = suites.find((each) => each.kernel.name === kernel);
  if (suite) return suite;
  throw new Error(`There is no kernel "${kernel}". There are ${suites.map((each) => each.kernel.name).join(', ')}.`);
}

/** Refuses a shape whose every run would take minutes. */
export function checkAffordable({ kernel, name, problem }: TypedShape, software: boolean): void {
  const flops = suiteOf(kernel).flops?.(problem) ?? 0;
  const limit = MOST_FLOPS[software ? 'software' : 'hardware'];
  if (flops <= limit) return;
  throw new Error(
    `${kernel} ${name} is ${Math.ceil(flops / 1e9)} GFLOP a run, over the limit of ${limit / 1e9} ` +
      `on a ${software ? 'software' : 'hardware'} adapter. A full run (--full) has no such limit.`,
  );
}

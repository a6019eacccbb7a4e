import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

/** A `.wgsl` file with its directives turned into TypeScript. */
export interface Template {
  /** Each `#option` and its default. */
  defaults: Record<string, unknown>;
  /** The body of a function that has the options, `repeat` and `loop` in scope, and returns WGSL. */
  body: string;
}

const DIRECTIVE = /^\s*#(\w+)\s*(.*)$/;

function linesOf(path: string): string[] {
  return readFileSync(path, 'utf8')
    .split(/\r?\n/)
    .map((line) => line.replace(/\s*\/\/.*/, ''))
    .filter((line) => line !== '')
    .flatMap((line) => {
      const included = /^#include "(.+)"$/.exec(line)?.[1];
      return included ? linesOf(resolve(dirname(path), included)) : [line];
    });
}

/** Directives become nested template literals, so the compiler checks their expressions and no parser ships. */
export function compileTemplate(path: string): Template {
  const defaults: Record<string, unknown> = {};
  const closers: string[] = [];
  let constants = '';
  let text = '';
  for (const line of linesOf(path)) {
    const [, directive, rest] = DIRECTIVE.exec(line) ?? [];
    if (directive === undefined) {
      text += `${line}\n`;
    } else if (directive === 'option') {
      const [name, value] = rest.split(' = ');
      defaults[name] = JSON.parse(value);
    } else if (directive === 'let') {
      constants += `const ${rest};\n`;
    } else if (directive === 'for') {
      const [name, range] = rest.split(' in ');
      text += `\${repeat(${range}, (${name}) => \``;
      closers.push('`)}');
    } else if (directive === 'loop') {
      const [, name, count, unrolled] = /^(\w+) in (.+) unrolled if (.+)$/.exec(rest) ?? [];
      text += `\${loop('${name}', ${count}, ${unrolled}, \``;
      closers.push('`)}');
    } else if (directive === 'if') {
      text += `\${${rest} ? \``;
      closers.push('` : ""}');
    } else if (directive === 'else' && closers.pop()) {
      text += '` : `';
      closers.push('`}');
    } else if (directive === 'end' && closers.length > 0) {
      text += closers.pop();
    } else {
      throw new Error(`${path}: unexpected "${line.trim()}"`);
    }
  }
  if (closers.length > 0) throw new Error(`${path}: an #if or #for has no #end`);
  return { defaults, body: `${constants}return \`${text}\`;` };
}

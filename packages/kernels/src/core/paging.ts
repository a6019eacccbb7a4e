/**
 * A tensor larger than one binding lives in several buffers, its pages. Kernels never deal with that: this
 * rewrites each `name[i]` and `name[i] = value;` of a paged binding into a call that picks the page.
 */
import { repeat } from './shader.js';

/** Shaders number their own bindings below this. */
const BINDINGS_PER_PAGE = 16;

export function pageBinding(binding: number, page: number): number {
  return binding + page * BINDINGS_PER_PAGE;
}

/** The largest page that the device can allocate and bind: a power of two, so that finding a page takes a shift. */
export function pageBytesOf({ limits }: GPUDevice): number {
  return 2 ** Math.floor(Math.log2(Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 31)));
}

function closingBracket(text: string, start: number): number {
  let end = start;
  for (let depth = 1; depth > 0 && end < text.length; end++)
    depth += Number(text[end] === '[') - Number(text[end] === ']');
  return end - 1;
}

function rewriteAccesses(source: string, name: string): string {
  const accesses = [...source.matchAll(new RegExp(`(?<![\\w.])${name}\\[`, 'g'))];
  // Last first, so that earlier positions stay valid and nested accesses are rewritten before their parents.
  return accesses.reduceRight((text, { index: start }) => {
    const open = start + name.length + 1;
    const close = closingBracket(text, open);
    const index = text.slice(open, close);
    const rest = text.slice(close + 1);
    const [assignment = '', value] = /^\s*=(?!=)([^;]*)/.exec(rest) ?? [];
    const call = assignment ? `${name}_store(${index},${value})` : `${name}_load(${index})`;
    return text.slice(0, start) + call + rest.slice(assignment.length);
  }, source);
}

export function pageSource(source: string, name: string, pages: number, pageBytes: number): string {
  const declaration = new RegExp(`@group\\(0\\) @binding\\((\\d+)\\) (var<[^>]+>) ${name}: array<(\\w+)>;`);
  const [, binding, space, type] = declaration.exec(source) ?? [];
  const length = pageBytes / (4 * Number(/^vec(\d)/.exec(type)?.[1] ?? 1));
  const eachPage = (text: (page: number) => string): string => repeat(pages, (page) => `${text(page)}\n`);
  const place = `let page = i / ${length};\nlet at = i % ${length};\n`;
  // A load reads every page, all but one at its cached first element: branches here make unrolled kernels take
  // minutes to compile.
  const load = `fn ${name}_load(i: u32) -> ${type} {\n${place}var value = ${type}();\n${eachPage(
    (page) => `value = select(value, ${name}_${page}[select(0, at, page == ${page})], page == ${page});`,
  )}return value;\n}\n`;
  const store = `fn ${name}_store(i: u32, value: ${type}) {\n${place}${eachPage(
    (page) => `if (page == ${page}) { ${name}_${page}[at] = value; }`,
  )}}\n`;
  const bindings = eachPage(
    (page) => `@group(0) @binding(${pageBinding(+binding, page)}) ${space} ${name}_${page}: array<${type}>;`,
  );
  return rewriteAccesses(source, name).replace(declaration, bindings + load + (space.includes('write') ? store : ''));
}

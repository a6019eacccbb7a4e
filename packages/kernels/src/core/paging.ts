/**
 * A tensor larger than one binding lives in several buffers, its pages. Kernels never deal with that: this
 * rewrites each `name[i]` and `name[i] = value;` of a paged binding into a call that picks the page.
 */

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
  for (let depth = 1; depth > 0; end++) depth += Number(text[end] === '[') - Number(text[end] === ']');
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
  const eachPage = (text: (page: number) => string): string =>
    Array.from({ length: pages }, (_, p) => text(p)).join('\n');
  const onPage = (statement: (element: string) => string): string =>
    `switch i / ${length} {\n${eachPage(
      (page) => `  ${page ? `case ${page}` : 'default'}: { ${statement(`${name}_${page}[i % ${length}]`)}; }`,
    )}\n}`;
  return rewriteAccesses(source, name).replace(
    declaration,
    [
      eachPage(
        (page) => `@group(0) @binding(${pageBinding(+binding, page)}) ${space} ${name}_${page}: array<${type}>;`,
      ),
      `fn ${name}_load(i: u32) -> ${type} { ${onPage((element) => `return ${element}`)} }`,
      space.includes('write')
        ? `fn ${name}_store(i: u32, v: ${type}) { ${onPage((element) => `${element} = v`)} }`
        : '',
    ].join('\n'),
  );
}

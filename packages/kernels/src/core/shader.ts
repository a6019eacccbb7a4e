/** A storage buffer that a shader declares. */
export interface Binding {
  name: string;
  binding: number;
  writable: boolean;
}

/** A member of the uniform struct at binding 0. */
export interface Param {
  name: string;
  offset: number;
  type: 'u32' | 'f32' | 'u32[]';
}

/** A `.wgsl` file as the build turns it out. `Options` specialise its text; `Params` are passed at each dispatch. */
export interface Shader<Options = object, Name extends string = string, Params = object> {
  name: string;
  bindings: readonly (Binding & { name: Name })[];
  params: readonly (Param & { name: keyof Params })[];
  source(options: Options): string;
}

/** What `#for` compiles to: it counts up to a number, or walks a list. */
export function repeat(range: number, text: (index: number) => string): string;
export function repeat<Item>(range: Item[], text: (item: Item) => string): string;
export function repeat(range: number | unknown[], text: (item: never) => string): string {
  const items = typeof range === 'number' ? Array.from({ length: range }, (_, index) => index) : range;
  return items.map((item) => text(item as never)).join('');
}

/** What `#loop` compiles to. Unrolled, its counter is a constant, so the arrays that it indexes stay in registers. */
export function loop(counter: string, count: number, unrolled: boolean, body: string): string {
  if (unrolled) return repeat(count, (index) => `{ const ${counter} = ${index}u;\n${body}}\n`);
  return `for (var ${counter} = 0u; ${counter} < ${count}; ${counter}++) {\n${body}}\n`;
}

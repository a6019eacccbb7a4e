// Writes src/generated/FOLDER.ts: a typed Shader for each .wgsl file with an entry point, its layout read from the WGSL.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ArrayInfo, WgslReflect } from 'wgsl_reflect/wgsl_reflect.module.js';
import { type Binding, loop, type Param, repeat } from '../src/core/shader.js';
import { compileTemplate } from './template.js';

const source = fileURLToPath(new URL('../src', import.meta.url));

function reflectLayout(wgsl: string): { bindings: Binding[]; params: Param[] } {
  // The declarations alone: wgsl_reflect's parser refuses some valid expressions.
  const { storage, uniforms } = new WgslReflect(
    wgsl.match(/^(struct Params \{[^}]*\}|@group.*var<.*)/gm)?.join('\n') ?? '',
  );
  if (uniforms.length !== 1 || uniforms[0].binding !== 0) throw new Error('expected one uniform, at binding 0');
  return {
    bindings: storage.map(({ name, binding, access }) => ({ name, binding, writable: access === 'read_write' })),
    params: (uniforms[0].members ?? []).map(({ name, offset, type }) => {
      if (type.name === 'u32' || type.name === 'f32') return { name, offset, type: type.name };
      if (type instanceof ArrayInfo && type.format.name === 'vec4u') return { name, offset, type: 'u32[]' };
      throw new Error(`parameter ${name} must be a u32, an f32 or an array of vec4u`);
    }),
  };
}

function declareShader(folder: string, file: string): string {
  const { defaults, body } = compileTemplate(join(source, folder, file));
  if (!body.includes('@compute')) return '';
  const name = file.replace('.wgsl', '');
  const options = Object.entries(defaults);
  const signature = `{ ${options.map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join(', ')} }`;
  const { bindings, params } = reflectLayout(new Function('repeat', 'loop', signature, body)(repeat, loop, {}));
  const types = [
    `{ ${options.map(([key, value]) => `${key}?: ${typeof value}`).join('; ')} }`,
    bindings.map((binding) => `'${binding.name}'`).join(' | '),
    `{ ${params.map((param) => `${param.name}: ${param.type === 'u32[]' ? 'number[]' : 'number'}`).join('; ')} }`,
  ];
  return `export const ${name.replace(/-(.)/g, (_, letter) => letter.toUpperCase())}: Shader<${types.join(', ')}> = {
  name: '${folder}/${name}',
  bindings: ${JSON.stringify(bindings)},
  params: ${JSON.stringify(params)},
  source(${signature}) {\n${body}\n},
};\n`;
}

mkdirSync(join(source, 'generated'), { recursive: true });
for (const folder of readdirSync(source, { withFileTypes: true }).filter((entry) => entry.isDirectory())) {
  const shaders = readdirSync(join(source, folder.name))
    .filter((file) => file.endsWith('.wgsl'))
    .map((file) => {
      try {
        return declareShader(folder.name, file);
      } catch (cause) {
        throw new Error(`Cannot build ${folder.name}/${file}`, { cause });
      }
    })
    .join('');
  if (shaders === '') continue;
  const header =
    "// Generated from the WGSL files; do not edit.\nimport { loop, repeat, type Shader } from '../core/shader.js';\n";
  writeFileSync(join(source, 'generated', `${folder.name}.ts`), header + shaders);
}

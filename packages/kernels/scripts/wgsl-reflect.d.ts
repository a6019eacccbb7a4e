// The package's main file does not load as an ES module, and the one that does has no types of its own.
declare module 'wgsl_reflect/wgsl_reflect.module.js' {
  export class ArrayInfo extends TypeInfo {
    format: TypeInfo;
  }
  export class TypeInfo {
    name: string;
  }
  interface Variable {
    name: string;
    binding: number;
    access: string;
    members: { name: string; offset: number; type: TypeInfo }[] | null;
  }
  export class WgslReflect {
    constructor(code: string);
    storage: Variable[];
    uniforms: Variable[];
  }
}

/** For floats in an array parameter, which the shader takes back with `bitcast`. */
export function floatBits(...values: number[]): number[] {
  return [...new Uint32Array(Float32Array.from(values).buffer)];
}

// Reads the buffer named MATRIX in the formats of format.ts, straight into registers.
#option FORMAT = "f32"
#let Packed = FORMAT === 'f16' ? 'vec2u' : 'u32'

#if FORMAT !== 'f32'
// Columns 4 × quad to 4 × quad + 3 of a row that has this many quads.
fn unpackQuad(row: u32, quad: u32, quads: u32) -> vec4f {
  #if FORMAT === 'f16'
  let halves = ${MATRIX}[row * quads + quad];
  return vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y));
  #else
  let start = row * (quads + 1);
  let bytes = bitcast<vec4i>(vec4u(${MATRIX}[start + quad]) << vec4u(24, 16, 8, 0)) >> vec4u(24);
  return vec4f(bytes) * bitcast<f32>(${MATRIX}[start + quads]);
  #end
}
#end

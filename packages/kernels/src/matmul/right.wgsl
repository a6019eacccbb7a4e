// B, as a stored matrix in any format.
#option TRANSPOSE_B = false
#option WIDTH_B = 4
#let MATRIX = 'b'
#include "../pack/unpack.wgsl"

@group(0) @binding(2) var<storage> b: array<${FORMAT !== 'f32' ? Packed : WIDTH_B === 4 ? 'vec4f' : 'f32'}>;

#for { name, width, packed } in [{ name: 'b', width: WIDTH_B, packed: FORMAT !== 'f32' }]
#include "stored.wgsl"
#end

#if TRANSPOSE_B
fn columnsOfB(matrix: u32, column: u32) -> vec4u { return linesOf_b(matrix * params.strideB, params.n, params.k, column); }

fn blockB(k: u32, columns: vec4u) -> mat4x4f { return zeroPastK(transpose(stored_b(columns, params.k, k)), k); }
#else
fn columnsOfB(matrix: u32, column: u32) -> vec2u { return vec2u(matrix * params.strideB, column); }

fn blockB(k: u32, columns: vec2u) -> mat4x4f {
  return zeroPastK(stored_b(linesOf_b(columns[0], params.k, params.n, k), params.n, columns[1]), k);
}
#end

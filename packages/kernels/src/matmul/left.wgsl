// A, as a stored matrix.
#option TRANSPOSE_A = false
#option WIDTH_A = 4

@group(0) @binding(1) var<storage> a: array<${WIDTH_A === 4 ? 'vec4f' : 'f32'}>;

#for { name, width, packed } in [{ name: 'a', width: WIDTH_A, packed: false }]
#include "stored.wgsl"
#end

#if TRANSPOSE_A
fn rowsOfA(matrix: u32, row: u32) -> vec2u { return vec2u(matrix * params.strideA, row); }

fn blockA(rows: vec2u, k: u32) -> mat4x4f {
  return transpose(zeroPastK(stored_a(linesOf_a(rows[0], params.k, params.m, k), params.m, rows[1]), k));
}
#else
fn rowsOfA(matrix: u32, row: u32) -> vec4u { return linesOf_a(matrix * params.strideA, params.m, params.k, row); }

fn blockA(rows: vec4u, k: u32) -> mat4x4f {
  let block = stored_a(rows, params.k, k);
  return ${RAGGED_K ? 'transpose(zeroPastK(transpose(block), k))' : 'block'};
}
#end

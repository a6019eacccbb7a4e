// A, as a stored matrix.
#option TRANSPOSE_A = false
#option WIDTH_A = 4

@group(0) @binding(1) var<storage> a: array<${WIDTH_A === 4 ? 'vec4f' : 'f32'}>;

#for { name, width, packed } in [{ name: 'a', width: WIDTH_A, packed: false }]
#include "stored.wgsl"
#end

struct Rows {
  start: u32,
  row: u32,
}

fn rowsOfA(matrix: u32, row: u32) -> Rows { return Rows(matrix * params.strideA, row); }

fn blockA(rows: Rows, k: u32) -> mat4x4f {
  #if TRANSPOSE_A
  return transpose(zeroPastK(stored_a(rows.start, params.k, params.m, k, rows.row), k));
  #else
  let block = stored_a(rows.start, params.m, params.k, rows.row, k);
  return ${RAGGED_K ? 'transpose(zeroPastK(transpose(block), k))' : 'block'};
  #end
}

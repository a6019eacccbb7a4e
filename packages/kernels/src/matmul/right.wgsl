// B, as a stored matrix in any format.
#option TRANSPOSE_B = false
#option WIDTH_B = 4
#let MATRIX = 'b'
#include "../pack/unpack.wgsl"

@group(0) @binding(2) var<storage> b: array<${FORMAT !== 'f32' ? Packed : WIDTH_B === 4 ? 'vec4f' : 'f32'}>;

#for { name, width, packed } in [{ name: 'b', width: WIDTH_B, packed: FORMAT !== 'f32' }]
#include "stored.wgsl"
#end

struct Columns {
  start: u32,
  column: u32,
}

fn columnsOfB(matrix: u32, column: u32) -> Columns { return Columns(matrix * params.strideB, column); }

fn blockB(k: u32, columns: Columns) -> mat4x4f {
  #if TRANSPOSE_B
  return zeroPastK(transpose(stored_b(columns.start, params.n, params.k, columns.column, k)), k);
  #else
  return zeroPastK(stored_b(columns.start, params.k, params.n, k, columns.column), k);
  #end
}

// Reads the operands in 4×4 blocks, however they are stored. A mat4x4f holds a block's rows as its columns,
// so the product of two blocks is blockB(...) * blockA(...).
// Past the edge of m or n a load repeats the edge, and the store drops the result. Past k it gives zeros.
#option TRANSPOSE_A = false
#option TRANSPOSE_B = false
#option WIDTH_A = 4
#option WIDTH_B = 4
#option RAGGED_K = false
#let MATRIX = 'b'
#include "../pack/unpack.wgsl"

@group(0) @binding(1) var<storage> a: array<${WIDTH_A === 4 ? 'vec4f' : 'f32'}>;
@group(0) @binding(2) var<storage> b: array<${FORMAT !== 'f32' ? Packed : WIDTH_B === 4 ? 'vec4f' : 'f32'}>;

#for { name, width } in [{ name: 'a', width: WIDTH_A }, { name: 'b', width: WIDTH_B }]
fn stored_${name}(start: u32, rows: u32, columns: u32, row: u32, column: u32) -> mat4x4f {
  let lines = min(row + vec4u(0, 1, 2, 3), vec4u(rows - 1));
  #if name === 'b' && FORMAT !== 'f32'
  let quads = columns / 4;
  return mat4x4f(
    #for r in 4
    unpackQuad(lines[${r}], min(column / 4, quads - 1), quads),
    #end
  );
  #else
  let starts = start + lines * columns;
  #if width === 4
  let at = (starts + min(column, columns - 4)) >> vec4u(2);
  return mat4x4f(${name}[at.x], ${name}[at.y], ${name}[at.z], ${name}[at.w]);
  #else
  let at = min(column + vec4u(0, 1, 2, 3), vec4u(columns - 1));
  return mat4x4f(
    #for r in 4
    ${name}[starts[${r}] + at.x], ${name}[starts[${r}] + at.y], ${name}[starts[${r}] + at.z], ${name}[starts[${r}] + at.w],
    #end
  );
  #end
  #end
}
#end

// For a block whose rows run from k to k + 3.
fn zeroPastK(block: mat4x4f, k: u32) -> mat4x4f {
  #if RAGGED_K
  return mat4x4f(
    #for r in 4
    select(vec4f(), block[${r}], k + ${r} < params.k),
    #end
  );
  #else
  return block;
  #end
}

// Element [i][j] is A[row + i, k + j].
fn blockA(matrix: u32, row: u32, k: u32) -> mat4x4f {
  #if TRANSPOSE_A
  return transpose(zeroPastK(stored_a(matrix * params.strideA, params.k, params.m, k, row), k));
  #else
  let block = stored_a(matrix * params.strideA, params.m, params.k, row, k);
  return ${RAGGED_K ? 'transpose(zeroPastK(transpose(block), k))' : 'block'};
  #end
}

// Element [i][j] is B[k + i, column + j].
fn blockB(matrix: u32, k: u32, column: u32) -> mat4x4f {
  #if TRANSPOSE_B
  return zeroPastK(transpose(stored_b(matrix * params.strideB, params.n, params.k, column, k)), k);
  #else
  return zeroPastK(stored_b(matrix * params.strideB, params.k, params.n, k, column), k);
  #end
}

struct Tile {
  matrix: u32,
  row: u32,
  column: u32,
}

// Neighbouring workgroups share their columns of B, usually the larger operand, so it stays in cache.
fn tileOf(group: u32, height: u32, width: u32) -> Tile {
  let down = ceilDiv(params.m, height);
  let across = ceilDiv(params.n, width);
  return Tile(group / (down * across), group % down * height, group / down % across * width);
}

// The loops of this folder serve any product, such as a convolution's, that supplies these:
//   blockA(rowsOfA(matrix, row), k)        element [i][j] is A[row + i, k + j]
//   blockB(k, columnsOfB(matrix, column))  element [i][j] is B[k + i, column + j]
//   finish(index, termsOf(column), product)  what to store in out[index]
// A mat4x4f holds a block's rows as its columns, so the product of two blocks is blockB(...) * blockA(...).
// Past the edge of m or n a load gives anything, and the store drops the result. Past k it gives zeros.
#option RAGGED_K = false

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

// What a store adds to four columns, such as their bias: loaded once for many rows.
fn termsOfQuad(column: u32) -> Terms { return termsOf(min(column, params.n - ${WIDTH})); }

fn storeQuad(matrix: u32, row: u32, column: u32, terms: Terms, product: vec4f) {
  let index = (matrix * params.m + row) * params.n + column;
  #if WIDTH === 4
  if ((row < params.m) & (column < params.n)) { out[index / 4] = finish(index / 4, terms, product); }
  #else
  for (var i = 0u; (row < params.m) & (i < 4) & (column + i < params.n); i++) {
    out[index + i] = finish(index + i, termsOf(column + i), product[i]);
  }
  #end
}

// block[r] is four columns of row + r.
fn storeBlock(matrix: u32, row: u32, column: u32, block: mat4x4f) {
  let terms = termsOfQuad(column);
  #for r in 4
  storeQuad(matrix, row + ${r}, column, terms, block[${r}]);
  #end
}

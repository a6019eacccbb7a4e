// Writes out = activation(product + bias) + residual, four columns at a time.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "../common/activations.wgsl"
#option BIAS = false
#option ACTIVATION = "identity"
#option RESIDUAL = false
#option KEEP_PREACTIVATION = false

struct Params {
  batch: u32,
  m: u32,
  n: u32,
  k: u32,
  // Elements from one matrix of the batch to the next; 0 shares one matrix.
  strideA: u32,
  strideB: u32,
  splits: u32,
  kPerSplit: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(3) var<storage> bias: array<${Pack}>;
@group(0) @binding(4) var<storage> residual: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> preactivation: array<${Pack}>;
@group(0) @binding(6) var<storage, read_write> out: array<${Pack}>;

fn storePack(index: u32, column: u32, product: Pack) {
  var value = product;
  #if BIAS
  value += bias[column / ${WIDTH}];
  #end
  #if KEEP_PREACTIVATION
  preactivation[index] = value;
  #end
  value = packOf(op_${ACTIVATION}(vec4f(value)));
  #if RESIDUAL
  value += residual[index];
  #end
  out[index] = value;
}

fn storeQuad(matrix: u32, row: u32, column: u32, product: vec4f) {
  let index = (matrix * params.m + row) * params.n + column;
  #if WIDTH === 4
  if ((row < params.m) & (column < params.n)) { storePack(index / 4, column, product); }
  #else
  for (var i = 0u; (row < params.m) & (i < 4) & (column + i < params.n); i++) { storePack(index + i, column + i, product[i]); }
  #end
}

// block[r] is four columns of row + r.
fn storeBlock(matrix: u32, row: u32, column: u32, block: mat4x4f) {
  #for r in 4
  storeQuad(matrix, row + ${r}, column, block[${r}]);
  #end
}

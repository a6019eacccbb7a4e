// Online softmax with a row to each thread, and no barrier: for software adapters, or for very many rows.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "operands.wgsl"
#option THREADS = 64
#option UNROLL = true

@group(0) @binding(4) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * ${THREADS} + thread;
  if (index >= params.rows) { return; }
  let row = rowAt(index);
  var query: array<Pack, PACKS>;
  #loop d in PACKS unrolled if UNROLL
  query[d] = qkv[row.query + d] * params.scale;
  #end

  var sum: array<Pack, PACKS>;
  var highest = LOWEST;
  var total = 0.0;
  for (var key = 0u; key < row.keys; key++) {
    if (!isPresent(row, key)) { continue; }
    var products = Pack();
    #loop d in PACKS unrolled if UNROLL
    products += query[d] * cache[row.firstKey + key * row.stride + d];
    #end
    let score = packSum(products);
    let raised = max(highest, score);
    let factors = exp(vec2f(max(highest - raised, -100), score - raised));
    highest = raised;
    total = total * factors.x + factors.y;
    #loop d in PACKS unrolled if UNROLL
    sum[d] = sum[d] * factors.x + factors.y * cache[row.firstValue + key * row.stride + d];
    #end
  }

  let inverse = select(1 / total, 0, total == 0);
  #loop d in PACKS unrolled if UNROLL
  out[index * PACKS + d] = sum[d] * inverse;
  #end
}

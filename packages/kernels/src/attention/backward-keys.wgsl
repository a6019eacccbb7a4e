// A thread sums one key's and its value's gradients over the queries, in order, so no atomics are needed.
#include "operands.wgsl"
#include "score-gradient.wgsl"
#let READS = ['q', 'k', 'v', 'gradOut']
#let WRITES = ['gradK', 'gradV']
#include "access.wgsl"

@group(0) @binding(5) var<storage> gradOut: array<${Stored}>;
@group(0) @binding(6) var<storage> statistics: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> gradK: array<${Stored}>;
@group(0) @binding(8) var<storage, read_write> gradV: array<${Stored}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let work = workOf(grid, params.keys, ${OWNERS});
  if (work.matrix >= params.batch) { return; }
  let key = work.first + join(thread);
  let own = keyStart(work, key);
  let present = isPresent(work, key);

  var ownKey: Vector;
  var value: Vector;
  var keySum: Vector;
  var valueSum: Vector;
  #loop d in QUADS unrolled if UNROLL
  ownKey[d] = load_k(own, d);
  value[d] = load_v(own, d);
  #end

  for (var query = ${CAUSAL ? 'work.first' : '0u'}; query < params.queries; query++) {
    let start = queryStart(work, query);
    let row = scoreRow(work, query);
    var otherQuery: Vector;
    var grad: Vector;
    var product = vec4f();
    var gradWeight = vec4f();
    #loop d in QUADS unrolled if UNROLL
    otherQuery[d] = load_q(start, d);
    grad[d] = load_gradOut(start, d);
    product += otherQuery[d] * ownKey[d];
    gradWeight += grad[d] * value[d];
    #end
    let visible = present${CAUSAL ? ' & (key <= query)' : ''};
    let shares = select(vec2f(), scoreGradient(product, gradWeight, statistics[row], row, key), visible);
    #loop d in QUADS unrolled if UNROLL
    valueSum[d] += shares.x * grad[d];
    keySum[d] += shares.y * otherQuery[d];
    #end
  }

  if (key >= params.keys) { return; }
  #loop d in QUADS unrolled if UNROLL
  store_gradK(own, d, keySum[d]);
  store_gradV(own, d, valueSum[d]);
  #end
}

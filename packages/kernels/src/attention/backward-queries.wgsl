// A thread recomputes one query's probabilities and sums its gradient. It leaves out · gradOut for backward-keys.wgsl.
#include "operands.wgsl"
#include "score-gradient.wgsl"
#let READS = ['q', 'k', 'v', 'out', 'gradOut']
#let WRITES = ['gradQ']
#include "access.wgsl"

@group(0) @binding(5) var<storage> out: array<${Stored}>;
@group(0) @binding(6) var<storage> gradOut: array<${Stored}>;
@group(0) @binding(7) var<storage, read_write> statistics: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> gradQ: array<${Stored}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let work = workOf(grid, params.queries, ${OWNERS});
  if (work.matrix >= params.batch) { return; }
  let wanted = work.first + join(thread);
  let query = min(wanted, params.queries - 1);
  let own = queryStart(work, query);
  let row = scoreRow(work, query);

  var ownQuery: Vector;
  var grad: Vector;
  var sum: Vector;
  var saved = vec4f(statistics[row].xy, 0, 0);
  #loop d in QUADS unrolled if UNROLL
  ownQuery[d] = load_q(own, d);
  grad[d] = load_gradOut(own, d);
  saved.z += dot(grad[d], load_out(own, d));
  #end
  saved.z = sumOfParts(saved).z;

  let end = ${CAUSAL ? `min(params.keys, work.first + ${OWNERS})` : 'params.keys'};
  for (var key = 0u; key < end; key++) {
    if (isPresent(work, key)) {
      let start = keyStart(work, key);
      var otherKey: Vector;
      var product = vec4f();
      var gradWeight = vec4f();
      #loop d in QUADS unrolled if UNROLL
      otherKey[d] = load_k(start, d);
      product += ownQuery[d] * otherKey[d];
      gradWeight += grad[d] * load_v(start, d);
      #end
      let gradProduct = select(0, scoreGradient(product, gradWeight, saved, row, key).y, ${CAUSAL ? 'key <= query' : 'true'});
      #loop d in QUADS unrolled if UNROLL
      sum[d] += gradProduct * otherKey[d];
      #end
    }
  }

  if (wanted >= params.queries) { return; }
  if (part == 0) { statistics[row] = saved; }
  #loop d in QUADS unrolled if UNROLL
  store_gradQ(own, d, sum[d]);
  #end
}

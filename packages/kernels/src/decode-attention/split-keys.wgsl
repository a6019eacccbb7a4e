// A few queries cannot fill a GPU, so each workgroup takes LANES keys of one row, and merge.wgsl joins the parts.
// A thread scores one key; then the threads regroup along the head, to read the values in order.
#include "../common/rows.wgsl"
#include "operands.wgsl"
#let GROUPS = Math.max(1, Math.floor(LANES / PACKS))

// For each split: its weighted sum of values; its highest score, and its sum of weights.
@group(0) @binding(4) var<storage, read_write> partials: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> statistics: array<vec2f>;

var<workgroup> weights: array<f32, LANES>;
var<workgroup> sums: array<Pack, ${GROUPS * PACKS}>;

@compute @workgroup_size(LANES)
fn main(grid: Grid, @builtin(local_invocation_index) lane: u32) {
  let split = groupIndex(grid);
  if (split >= params.rows * params.splits) { return; }
  let row = rowAt(split / params.splits);
  let first = split % params.splits * LANES;
  let end = min(first + LANES, row.keys);

  let visible = first + lane < end && isPresent(row, first + lane);
  var score = LOWEST;
  if (visible) {
    let key = row.firstKey + (first + lane) * row.stride;
    var products = Pack();
    for (var d = 0u; d < PACKS; d++) { products += qkv[row.query + d] * cache[key + d]; }
    score = packSum(products) * params.scale;
  }
  let highest = rowMax(vec4f(score), lane).x;
  let weight = select(0, exp(score - highest), visible);
  weights[lane] = weight;
  let total = rowSum(vec4f(weight), lane).x;

  for (var item = lane; item < ${GROUPS * PACKS}; item += LANES) {
    var sum = Pack();
    for (var key = first + item / PACKS; key < end; key += ${GROUPS}) {
      sum += weights[key - first] * cache[row.firstValue + key * row.stride + item % PACKS];
    }
    sums[item] = sum;
  }
  workgroupBarrier();
  for (var d = lane; d < PACKS; d += LANES) {
    var sum = Pack();
    for (var group = 0u; group < ${GROUPS}; group++) { sum += sums[group * PACKS + d]; }
    partials[split * PACKS + d] = sum;
  }
  if (lane == 0) { statistics[split] = vec2f(highest, total); }
}

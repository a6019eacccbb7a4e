#include "../common/rows.wgsl"
#include "statistics.wgsl"
#option LOG = false

struct Params {
  rows: u32,
  packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let start = row * params.packs;
  let statistics = softmaxStatistics(start, lane);
  let normalizer = ${LOG ? 'log(statistics.y)' : '1 / statistics.y'};
  for (var i = lane; i < params.packs; i += LANES) {
    let gap = x[start + i] - statistics.x;
    out[start + i] = ${LOG ? 'gap - normalizer' : 'expOfGap(gap) * normalizer'};
  }
}

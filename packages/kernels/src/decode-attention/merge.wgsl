// Rescales each split of a row to the row's highest score, and adds them up. A thread takes one pack.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"

struct Params {
  rows: u32,
  packs: u32,
  splits: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> partials: array<${Pack}>;
@group(0) @binding(2) var<storage> statistics: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 64 + thread;
  if (i >= params.rows * params.packs) { return; }
  let first = i / params.packs * params.splits;
  let end = first + params.splits;

  var highest = LOWEST;
  for (var split = first; split < end; split++) { highest = max(highest, statistics[split].x); }
  var sum = Pack();
  var total = 0.0;
  for (var split = first; split < end; split++) {
    let own = statistics[split];
    let rescale = exp(max(own.x - highest, -100));
    sum += rescale * partials[split * params.packs + i % params.packs];
    total += rescale * own.y;
  }
  out[i] = sum * select(1 / total, 0, total == 0);
}

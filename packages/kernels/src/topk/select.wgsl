// The best k of a row lie in the k groups with the best maxima. So a long row is sorted in two short goes: first each
// group's maximum, then the MEMBERS of the groups that won. A short row has groups of one, and one go.
#include "first-runs.wgsl"
#option MEMBERS = false

struct Params {
  rows: u32,
  length: u32,
  runs: u32,
  capacity: u32,
  columns: u32,
  // Column c is in group c % groups, so that neighbouring threads read neighbouring memory.
  groups: u32,
  k: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage> x: array<f32>;
@group(0) @binding(3) var<storage> winners: array<vec2u>;

fn entryAt(row: u32, position: u32) -> Entry {
  var best = ABSENT;
  #if MEMBERS
  let group = winners[row * (params.k + 1) + 1 + position % params.k].y % params.groups;
  let column = position / params.k * params.groups + group;
  if (column < params.columns) { best = entryOf(x[row * params.columns + column], column); }
  #else
  for (var column = position; column < params.columns; column += params.groups) {
    let entry = entryOf(x[row * params.columns + column], column);
    if (entry.x > best.x) { best = entry; }
  }
  #end
  return best;
}

@compute @workgroup_size(${RUN})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  sortRun(groupIndex(grid), thread);
}

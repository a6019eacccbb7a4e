// One round of a stable merge sort of (id, token) pairs: each finds its place among the run beside its own.
#include "../common/grid.wgsl"
#option FIRST = false

struct Params {
  tokens: u32,
  run: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> runs: array<${FIRST ? 'u32' : 'vec2u'}>;
@group(0) @binding(2) var<storage, read_write> merged: array<vec2u>;

fn pairAt(i: u32) -> vec2u {
  return ${FIRST ? 'vec2u(runs[i], i)' : 'runs[i]'};
}

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.tokens) { return; }
  let pair = pairAt(i);
  let own = i / params.run * params.run;
  let other = min(own ^ params.run, params.tokens);

  var low = other;
  var high = min(other + params.run, params.tokens);
  while (low < high) {
    let middle = (low + high) / 2;
    let id = pairAt(middle).x;
    if (id < pair.x || (id == pair.x && other < own)) { low = middle + 1; } else { high = middle; }
  }
  merged[min(own, other) + (i - own) + (low - other)] = pair;
}

#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "../common/random.wgsl"

struct Params {
  packs: u32,
  seed: u32,
  p: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.packs) { return; }
  out[i] = x[i] * packOf(dropoutFactors(packIndices(i), params.seed, params.p));
}

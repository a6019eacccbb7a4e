// Moves words, not floats, so integers and NaNs arrive unchanged.
#include "../common/grid.wgsl"
#include "../common/strided.wgsl"
#option WIDTH = 4
#let Words = WIDTH === 4 ? 'vec4u' : 'u32'

struct Params {
  packs: u32,
  sourceOffset: u32,
  outOffset: u32,
  axes: array<vec4u, 8>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Words}>;
@group(0) @binding(2) var<storage, read_write> out: array<${Words}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  if (index >= params.packs) { return; }
  let at = offsetsOf(index);
  out[(params.outOffset + at.y) / ${WIDTH}] = x[(params.sourceOffset + at.x) / ${WIDTH}];
}

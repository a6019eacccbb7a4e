// Each thread adds up READS packs, and writes one. With one read it is a copy.
// A GPU wants neighbouring threads on neighbouring packs; a CPU wants each thread's packs side by side.
#include "../common/grid.wgsl"
#option READS = 1
#option SIDE_BY_SIDE = false

struct Params {
  packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4i>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4i>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.packs) { return; }
  let first = groupIndex(grid) * ${256 * READS} + thread * ${SIDE_BY_SIDE ? READS : 1};
  var total = vec4i();
  #for r in READS
  total += x[first + ${SIDE_BY_SIDE ? r : 256 * r}];
  #end
  out[i] = total;
}

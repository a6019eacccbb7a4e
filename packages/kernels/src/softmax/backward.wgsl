#include "../common/rows.wgsl"
#option LOG = false

struct Params {
  rows: u32,
  packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> out: array<${Pack}>;
@group(0) @binding(2) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(3) var<storage, read_write> gradX: array<${Pack}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let start = row * params.packs;
  let end = start + params.packs;

  var sum = Pack();
  for (var i = start + lane; i < end; i += LANES) { sum += gradOut[i]${LOG ? '' : ' * out[i]'}; }
  let total = sumOfRow(sum, lane);

  for (var i = start + lane; i < end; i += LANES) {
    gradX[i] = ${LOG ? 'gradOut[i] - exp(out[i]) * total' : 'out[i] * (gradOut[i] - total)'};
  }
}

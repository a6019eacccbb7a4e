// Each row's loss, and whether it counts. A target that is no class gives NaN, never a plausible number.
#include "operands.wgsl"

@group(0) @binding(3) var<storage, read_write> loss: array<f32>;
@group(0) @binding(4) var<storage, read_write> counted: array<f32>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let start = row * params.packs;
  let statistics = softmaxStatistics(start, lane);
  if (lane > 0) { return; }

  let label = targets[row];
  let counts = label != params.ignoreIndex;
  var value = notANumber(label);
  if (label < params.packs * ${WIDTH}) {
    value = log(statistics.y) - (vec4f(x[start + label / ${WIDTH}])[label % ${WIDTH}] - statistics.x);
  }
  loss[row] = select(0, value, counts);
  counted[row] = f32(counts);
}

#include "operands.wgsl"

@group(0) @binding(3) var<storage> gradLoss: array<f32>;
@group(0) @binding(4) var<storage, read_write> gradX: array<${Pack}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let start = row * params.packs;
  let statistics = softmaxStatistics(start, lane);

  let label = targets[row];
  let isClass = label < params.packs * ${WIDTH};
  let grad = select(0, select(notANumber(label), gradLoss[row], isClass), label != params.ignoreIndex);
  for (var i = lane; i < params.packs; i += LANES) {
    let oneHot = packOf(vec4f(packIndices(i) == vec4u(label)));
    gradX[start + i] = grad * (expOfGap(x[start + i] - statistics.x) / statistics.y - oneHot);
  }
}

// The gradient of the input. Those of the weight and the bias are column sums, which the reduce kernel gives.
#include "../../common/rows.wgsl"
#option WEIGHT = false

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(2) var<storage> normalized: array<${Pack}>;
@group(0) @binding(3) var<storage> inverseStd: array<f32>;
@group(0) @binding(4) var<storage> weight: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> gradX: array<${Pack}>;

fn gradNormalized(row: u32, i: u32) -> Pack {
  return gradOut[packAt(row, i)]${WEIGHT ? ' * weight[channelAt(row, i)]' : ''};
}

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;

  var sum = Pack();
  var projection = Pack();
  for (var i = lane; i < params.packs; i += LANES) {
    let grad = gradNormalized(row, i);
    sum += grad;
    projection += grad * normalized[packAt(row, i)];
  }
  let means = rowSum(vec4f(packSum(sum), packSum(projection), 0, 0), lane) / f32(params.packs * ${WIDTH});

  let scale = inverseStd[row];
  for (var i = lane; i < params.packs; i += LANES) {
    gradX[packAt(row, i)] = scale * (gradNormalized(row, i) - means.x - means.y * normalized[packAt(row, i)]);
  }
}

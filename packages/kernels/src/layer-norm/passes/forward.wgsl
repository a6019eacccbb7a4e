// The corrected two-pass algorithm: deviations from a first estimate of the mean give both the variance and that
// estimate's rounding error, so a mean far from zero costs no accuracy.
#include "../../common/rows.wgsl"
#option RESIDUAL = false
#option WEIGHT = false
#option BIAS = false
#option KEEP_STATISTICS = false

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage> residual: array<${Pack}>;
@group(0) @binding(3) var<storage> weight: array<${Pack}>;
@group(0) @binding(4) var<storage> bias: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> out: array<${Pack}>;
@group(0) @binding(6) var<storage, read_write> normalized: array<${Pack}>;
@group(0) @binding(7) var<storage, read_write> inverseStd: array<f32>;

fn input(i: u32) -> Pack {
  return x[i]${RESIDUAL ? ' + residual[i]' : ''};
}

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let count = f32(params.packs * ${WIDTH});

  var sum = Pack();
  for (var i = lane; i < params.packs; i += LANES) { sum += input(packAt(row, i)); }
  let estimate = sumOfRow(sum, lane) / count;

  var deviations = Pack();
  var squares = Pack();
  for (var i = lane; i < params.packs; i += LANES) {
    let deviation = input(packAt(row, i)) - estimate;
    deviations += deviation;
    squares += deviation * deviation;
  }
  let moments = rowSum(vec4f(packSum(deviations), packSum(squares), 0, 0), lane) / count;
  let scale = inverseSqrt(abs(moments.y - moments.x * moments.x) + params.eps);

  for (var i = lane; i < params.packs; i += LANES) {
    let value = ((input(packAt(row, i)) - estimate) - moments.x) * scale;
    out[packAt(row, i)] = value${WEIGHT ? ' * weight[channelAt(row, i)]' : ''}${BIAS ? ' + bias[channelAt(row, i)]' : ''};
    #if KEEP_STATISTICS
    normalized[packAt(row, i)] = value;
    #end
  }
  #if KEEP_STATISTICS
  if (lane == 0) { inverseStd[row] = scale; }
  #end
}

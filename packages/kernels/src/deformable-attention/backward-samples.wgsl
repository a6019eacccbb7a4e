// A thread takes one sample. Its three gradients all follow from the row's gradient dotted with each corner.
#include "sampling.wgsl"

@group(0) @binding(3) var<storage> value: array<${Pack}>;
@group(0) @binding(4) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> gradLocations: array<vec2f>;
@group(0) @binding(6) var<storage, read_write> gradWeights: array<f32>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let sample = groupIndex(grid) * 64 + thread;
  let row = sample / (params.levelCount * params.points);
  if (row >= rowCount()) { return; }
  let level = params.levels[sample / params.points % params.levelCount];
  let position = positionOf(sample, level.xy);

  var slope = vec2f();
  var sampled = 0.0;
  if (!isOutside(position, level.xy)) {
    let corners = cornersOf(position, level, row);
    var dots = vec4f();
    for (var pack = 0u; pack < params.lanes; pack++) {
      let grad = gradOut[row * params.lanes + pack];
      #for corner in 4
      dots[${corner}] += packSum(grad * value[corners.starts[${corner}] + pack]);
      #end
    }
    dots *= corners.inside;
    sampled = dot(dots, corners.across * corners.down);
    slope = vec2f(dot(dots, corners.down * vec4f(-1, 1, -1, 1)), dot(dots, corners.across * vec4f(-1, -1, 1, 1)));
  }
  gradLocations[sample] = slope * weightOf(sample) * params.gain * (vec2f(level.xy) - params.inset);
  #if WEIGHTED
  gradWeights[sample] = sampled;
  #end
}

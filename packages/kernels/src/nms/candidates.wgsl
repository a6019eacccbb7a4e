// The first runs of the sort, without the boxes that can never be kept. The later steps cost nothing for those.
#include "../topk/first-runs.wgsl"

struct Params {
  rows: u32,
  length: u32,
  runs: u32,
  capacity: u32,
  // The bits of each, or of NaN if it is not set.
  scoreThreshold: u32,
  minSize: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(2) var<storage> boxes: array<vec4f>;
@group(0) @binding(3) var<storage> scores: array<f32>;

fn exceeds(value: f32, bound: u32) -> bool {
  return (bound & 0x7fffffff) > 0x7f800000 || value > bitcast<f32>(bound);
}

fn entryAt(image: u32, index: u32) -> Entry {
  let score = scores[image * params.length + index];
  if (isNan(vec4f(score)).x || !exceeds(score, params.scoreThreshold)) { return ABSENT; }
  let box = boxes[image * params.length + index];
  let finite = all((bitcast<vec4u>(box) & vec4u(0x7fffffff)) < vec4u(0x7f800000));
  return select(ABSENT, entryOf(score, index), finite && exceeds(min(box.z - box.x, box.w - box.y), params.minSize));
}

@compute @workgroup_size(${RUN})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  sortRun(groupIndex(grid), thread);
}

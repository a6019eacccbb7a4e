// Workgroups are numbered along one line, which the host folds into two dimensions when it is long.
// The fold can add a few surplus workgroups, so every kernel checks its index.

struct Grid {
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) size: vec3u,
}

fn groupIndex(grid: Grid) -> u32 {
  return grid.id.y * grid.size.x + grid.id.x;
}

fn ceilDiv(value: u32, divisor: u32) -> u32 {
  return (value + divisor - 1) / divisor;
}

const LOWEST = -3.4028234e38;

// WGSL refuses a constant NaN, so it is made from any value known only at run time.
fn notANumber(any: u32) -> f32 {
  return bitcast<f32>(any | 0x7fc00000);
}

// By its bits, as a compiler may assume that no float is one. max and min drop a NaN, which PyTorch keeps.
fn isNan(x: vec4f) -> vec4<bool> {
  return (bitcast<vec4u>(x) & vec4u(0x7fffffff)) > vec4u(0x7f800000);
}

// One step in place, as torch.optim.SGD takes it after clip_grad_norm_.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#option CLIP = false

struct Params {
  packs: u32,
  lr: f32,
  momentum: f32,
  weightDecay: f32,
  maxNorm: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> grad: array<${Pack}>;
@group(0) @binding(2) var<storage> squaredNorm: array<f32>;
@group(0) @binding(3) var<storage, read_write> weight: array<${Pack}>;
@group(0) @binding(4) var<storage, read_write> velocity: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.packs) { return; }
  let g = grad[i]${CLIP ? ' * min(1, params.maxNorm / (sqrt(squaredNorm[0]) + 1e-6))' : ''};
  let w = weight[i];
  let v = params.momentum * velocity[i] + g + params.weightDecay * w;
  velocity[i] = v;
  weight[i] = w - params.lr * v;
}

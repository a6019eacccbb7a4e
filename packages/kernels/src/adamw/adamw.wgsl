// One step in place, as torch.optim.AdamW takes it after clip_grad_norm_.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#option CLIP = false

struct Params {
  packs: u32,
  // 1 - beta, worked out on the host: a beta near 1 loses digits as an f32.
  meanRate: f32,
  varianceRate: f32,
  stepSize: f32,
  varianceCorrection: f32,
  eps: f32,
  decay: f32,
  maxNorm: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> grad: array<${Pack}>;
@group(0) @binding(2) var<storage> squaredNorm: array<f32>;
@group(0) @binding(3) var<storage, read_write> weight: array<${Pack}>;
@group(0) @binding(4) var<storage, read_write> mean: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> variance: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.packs) { return; }
  let g = grad[i]${CLIP ? ' * min(1, params.maxNorm / (sqrt(squaredNorm[0]) + 1e-6))' : ''};
  let m = mix(mean[i], g, params.meanRate);
  let v = mix(variance[i], g * g, params.varianceRate);
  mean[i] = m;
  variance[i] = v;
  let w = weight[i];
  weight[i] = w - (params.decay * w + params.stepSize * m / (sqrt(v * params.varianceCorrection) + params.eps));
}

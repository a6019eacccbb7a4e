// The plainest matmul, one thread for each output: a start for `deixis bench --kernel`.
// shape: matmul 128x256x256
// grid: n / 16, m / 16

struct Sizes {
  m: u32,
  k: u32,
  n: u32,
}

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = id.y;
  let column = id.x;
  if (row >= sizes.m || column >= sizes.n) { return; }
  var sum = 0.0;
  for (var i = 0u; i < sizes.k; i++) {
    sum += a[row * sizes.k + i] * b[i * sizes.n + column];
  }
  out[row * sizes.n + column] = sum;
}

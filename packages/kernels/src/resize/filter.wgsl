// One pass of Pillow's resize, in its fixed-point arithmetic, so that every byte comes out the same.
#include "../common/grid.wgsl"

const PRECISION = 22u;

@group(0) @binding(1) var<storage> taps: array<i32>;
@group(0) @binding(2) var<storage> pixels: array<u32>;

// At `window`, `taps` holds the first pixel along the axis, the number of pixels, then their weights.
fn filtered(window: u32, origin: u32, stride: u32) -> vec3u {
  let first = origin + u32(taps[window]) * stride;
  let count = u32(taps[window + 1]);
  var sum = vec3i(1i << (PRECISION - 1));
  for (var i = 0u; i < count; i++) {
    let colour = (vec3u(pixels[first + i * stride]) >> vec3u(0, 8, 16)) & vec3u(255);
    sum += vec3i(colour) * taps[window + 2 + i];
  }
  return vec3u(clamp(sum >> vec3u(PRECISION), vec3i(0), vec3i(255)));
}

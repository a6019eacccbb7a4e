#include "../common/pixels.wgsl"

struct Params {
  images: u32,
  height: u32,
  width: u32,
  channels: u32,
  outHeight: u32,
  outWidth: u32,
  // Input pixels for each output pixel.
  ratioY: f32,
  ratioX: f32,
}

@group(0) @binding(0) var<uniform> params: Params;

// The pixel that an output pixel copies. PyTorch works it out in f32 too, which now and then rounds down.
fn sourceOf(pixel: vec2u) -> vec2u {
  return min(vec2u(vec2f(pixel) * vec2f(params.ratioY, params.ratioX)), vec2u(params.height, params.width) - 1);
}

// One thread for each texel. The values come out as they are stored, whatever the texture's colour space.
#include "../common/grid.wgsl"
#option PACKED = false
#option SRGB = false

struct Params {
  width: u32,
  texels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> out: array<${PACKED ? 'u32' : 'vec4f'}>;
@group(0) @binding(15) var image: texture_2d<f32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.texels) { return; }
  var texel = textureLoad(image, vec2u(i % params.width, i / params.width), 0);
  #if SRGB
  // The load has made the colours linear.
  let rgb = texel.rgb;
  texel = vec4f(select(1.055 * pow(rgb, vec3f(1 / 2.4)) - 0.055, 12.92 * rgb, rgb <= vec3f(0.0031308)), texel.a);
  #end
  out[i] = ${PACKED ? 'pack4x8unorm(texel)' : 'texel'};
}

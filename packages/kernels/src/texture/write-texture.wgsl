// One thread for each texel. One channel is grey, and a missing alpha is opaque.
#include "../common/grid.wgsl"
#option FORMAT = "rgba8unorm"
#option CHANNELS = 4

struct Params {
  width: u32,
  texels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(15) var image: texture_storage_2d<${FORMAT}, write>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  if (i >= params.texels) { return; }
  var texel = vec4f(vec3f(${CHANNELS === 1 ? 'x[i]' : '0'}), 1);
  #for channel in CHANNELS
  texel[${channel}] = x[i * ${CHANNELS} + ${channel}];
  #end
  textureStore(image, vec2u(i % params.width, i / params.width), texel);
}

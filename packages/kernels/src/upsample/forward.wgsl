#include "operands.wgsl"
#option RESIDUAL = false

@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage> residual: array<${Pack}>;
@group(0) @binding(3) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let place = placeOf(index, params.outHeight, params.outWidth);
  if (place.image >= params.images) { return; }
  let source = sourceOf(vec2u(place.y, place.x));
  let pixel = (place.image * params.height + source[0]) * params.width + source[1];
  out[index] = x[pixel * (params.channels / ${WIDTH}) + place.pack]${RESIDUAL ? ' + residual[index]' : ''};
}

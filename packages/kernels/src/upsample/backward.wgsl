// Each pixel gathers the gradients of its copies, which lie in a rectangle.
#include "operands.wgsl"

@group(0) @binding(1) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(2) var<storage, read_write> gradX: array<${Pack}>;

// The first output pixel that copies this pixel or a later one: an estimate from below, counted up past any rounding.
fn firstCopy(pixel: vec2u) -> vec2u {
  let size = vec2u(params.outHeight, params.outWidth);
  var copy = max(vec2u(vec2f(pixel) / vec2f(params.ratioY, params.ratioX)), vec2u(1)) - 1;
  #for _ in 3
  copy += vec2u(sourceOf(copy) < pixel);
  #end
  return select(size, min(copy, size), pixel < vec2u(params.height, params.width));
}

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let place = placeOf(index, params.height, params.width);
  if (place.image >= params.images) { return; }
  let first = firstCopy(vec2u(place.y, place.x));
  let end = firstCopy(vec2u(place.y, place.x) + 1);
  var sum = Pack();
  for (var row = first[0]; row < end[0]; row++) {
    for (var column = first[1]; column < end[1]; column++) {
      let pixel = (place.image * params.outHeight + row) * params.outWidth + column;
      sum += gradOut[pixel * (params.channels / ${WIDTH}) + place.pack];
    }
  }
  gradX[index] = sum;
}

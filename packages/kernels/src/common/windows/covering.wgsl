// Gives each pack of the input map the sum of share(window, tap, pack) over the taps that read it. Gathering, unlike
// scattering from the windows, needs no atomics and has a fixed order.
#include "../pixels.wgsl"

@group(0) @binding(3) var<storage, read_write> gradX: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let place = placeOf(index, params.height, params.width);
  if (place.image >= params.images) { return; }
  let stride = vec2u(params.strideY, params.strideX);
  let dilation = vec2u(params.dilationY, params.dilationX);
  let reach = (vec2u(params.kernelY, params.kernelX) - 1) * dilation;
  let padded = vec2u(place.y + params.paddingY, place.x + params.paddingX);
  let first = (max(padded, reach) - reach + stride - 1) / stride;
  let end = min(padded / stride + 1, vec2u(params.outHeight, params.outWidth));

  var sum = Pack();
  for (var y = first[0]; y < end[0]; y++) {
    for (var x = first[1]; x < end[1]; x++) {
      let offset = padded - vec2u(y, x) * stride;
      let tap = offset / dilation;
      if (all(tap * dilation == offset)) {
        let window = (place.image * params.outHeight + y) * params.outWidth + x;
        sum += share(window, tap[0] * params.kernelX + tap[1], place.pack);
      }
    }
  }
  gradX[index] = sum;
}

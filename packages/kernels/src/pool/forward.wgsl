// The maximum or the mean of each window. As in PyTorch, the first of equal maxima wins, a NaN beats any number, and
// padding counts towards a mean.
#include "../common/pixels.wgsl"
#option MAXIMUM = true
#option KEEP_WINNERS = false

struct Params {
#include "../common/windows/sizes.wgsl"
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage, read_write> out: array<${Pack}>;
@group(0) @binding(3) var<storage, read_write> winners: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let place = placeOf(index, params.outHeight, params.outWidth);
  if (place.image >= params.images) { return; }
  let padding = vec2u(params.paddingY, params.paddingX);
  let corner = vec2u(place.y * params.strideY, place.x * params.strideX);
  let first = max(corner, padding) - padding;
  let end = min(corner + vec2u(params.kernelY, params.kernelX) - padding, vec2u(params.height, params.width));

  var result = vec4f();
  var winner = vec4f(-1);
  for (var row = first[0]; row < end[0]; row++) {
    for (var column = first[1]; column < end[1]; column++) {
      let pixel = (place.image * params.height + row) * params.width + column;
      let value = vec4f(x[pixel * (params.channels / ${WIDTH}) + place.pack]);
      #if MAXIMUM
      let tap = vec2u(row, column) + padding - corner;
      let wins = (winner < vec4f()) | ((value > result) & !isNan(result)) | isNan(value);
      result = select(result, value, wins);
      winner = select(winner, vec4f(f32(tap[0] * params.kernelX + tap[1])), wins);
      #else
      result += value;
      #end
    }
  }
  out[index] = packOf(result${MAXIMUM ? '' : ' / f32(params.kernelY * params.kernelX)'});
  #if KEEP_WINNERS
  winners[index] = packOf(winner);
  #end
}

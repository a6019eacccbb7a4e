// Turns a weight [filters, taps, channels] into that of the convolution which carries its gradient back:
// [channels, taps in reverse, filters].
#include "../common/grid.wgsl"

struct Params {
  filters: u32,
  taps: u32,
  channels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> weight: array<f32>;
@group(0) @binding(2) var<storage, read_write> flipped: array<f32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let line = index / params.filters;
  let channel = line / params.taps;
  if (channel >= params.channels) { return; }
  let tap = params.taps - 1 - (line - channel * params.taps);
  flipped[index] = weight[((index - line * params.filters) * params.taps + tap) * params.channels + channel];
}

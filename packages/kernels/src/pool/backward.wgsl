#include "../common/windows/covering.wgsl"
#option MAXIMUM = true

struct Params {
#include "../common/windows/sizes.wgsl"
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(2) var<storage> winners: array<${Pack}>;

fn share(window: u32, tap: u32, pack: u32) -> Pack {
  let at = window * (params.channels / ${WIDTH}) + pack;
  #if MAXIMUM
  return select(Pack(), gradOut[at], winners[at] == Pack(f32(tap)));
  #else
  return gradOut[at] / f32(params.kernelY * params.kernelX);
  #end
}

// Adds each patch's gradient to the pixels that the patch was read from.
#include "../common/windows/covering.wgsl"

struct Params {
#include "../common/windows/sizes.wgsl"
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> patches: array<${Pack}>;

fn share(window: u32, tap: u32, pack: u32) -> Pack {
  return patches[(window * params.kernelY * params.kernelX + tap) * (params.channels / ${WIDTH}) + pack];
}

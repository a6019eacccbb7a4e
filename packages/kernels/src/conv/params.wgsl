struct Params {
#include "../matmul/loops/sizes.wgsl"
#include "../common/windows/sizes.wgsl"
  relu: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

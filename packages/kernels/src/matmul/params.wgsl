struct Params {
#include "loops/sizes.wgsl"
}

@group(0) @binding(0) var<uniform> params: Params;

#include "loops/split-sum.wgsl"
#include "params.wgsl"
#include "store.wgsl"

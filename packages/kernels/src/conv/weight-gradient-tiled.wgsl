#include "../matmul/loops/tiled.wgsl"
#include "weight-gradient-operands.wgsl"

#include "../matmul/loops/tiled.wgsl"
#include "forward-operands.wgsl"

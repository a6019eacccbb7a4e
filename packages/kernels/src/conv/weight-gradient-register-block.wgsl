#include "../matmul/loops/register-block.wgsl"
#include "weight-gradient-operands.wgsl"

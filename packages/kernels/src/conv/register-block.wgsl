#include "../matmul/loops/register-block.wgsl"
#include "forward-operands.wgsl"

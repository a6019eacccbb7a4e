#include "loops/register-block.wgsl"
#include "operands.wgsl"

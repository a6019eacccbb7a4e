#include "loops/tiled.wgsl"
#include "operands.wgsl"

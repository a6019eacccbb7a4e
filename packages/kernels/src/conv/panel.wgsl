#include "../matmul/loops/panel.wgsl"
#include "forward-operands.wgsl"

fn stepsOfA(k: u32) -> Places { return tapsOf(k); }
fn quadOfA(corners: Places, taps: Places) -> vec4f { return patchBlock(corners, taps)[0]; }

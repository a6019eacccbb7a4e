// out [windows, filters] is the patches of x times the transposed weight.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "params.wgsl"
#include "patches.wgsl"
#include "store.wgsl"
#include "../matmul/right.wgsl"
#include "../matmul/loops/blocks.wgsl"
#let TRANSPOSE_A = false

fn rowsOfA(matrix: u32, row: u32) -> Places { return cornersOf(row); }
fn blockA(corners: Places, k: u32) -> mat4x4f { return patchBlock(corners, tapsOf(k)); }

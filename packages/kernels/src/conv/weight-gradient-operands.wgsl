// The weight's gradient [filters, taps × channels] is the transposed gradient of out times the patches of x.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "params.wgsl"
#include "patches.wgsl"
#include "../matmul/left.wgsl"
#include "../matmul/loops/blocks.wgsl"
#let TRANSPOSE_B = false

@group(0) @binding(6) var<storage, read_write> out: array<${Pack}>;

fn columnsOfB(matrix: u32, column: u32) -> Places { return tapsOf(column); }
fn blockB(k: u32, taps: Places) -> mat4x4f { return patchBlock(cornersOf(k), taps); }

alias Terms = u32;

fn termsOf(column: u32) -> Terms { return 0; }
fn finish(index: u32, terms: Terms, product: Pack) -> Pack { return product; }

// The first token of each id adds up that id's gradients in token order: no atomics, so every run gives the same bits.
#include "operands.wgsl"

@group(0) @binding(1) var<storage> sorted: array<vec2u>;
@group(0) @binding(2) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(3) var<storage, read_write> gradTable: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let first = index / params.packsPerRow;
  let pack = index % params.packsPerRow;
  if (first >= params.tokens) { return; }
  let id = sorted[first].x;
  if (id >= params.rows || id == params.paddingRow || (first > 0 && sorted[first - 1].x == id)) { return; }

  var sum = Pack();
  for (var i = first; i < params.tokens; i++) {
    let pair = sorted[i];
    if (pair.x != id) { break; }
    sum += gradOut[pair.y * params.packsPerRow + pack];
  }
  gradTable[id * params.packsPerRow + pack] = sum;
}

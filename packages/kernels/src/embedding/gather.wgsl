// An id outside the table gives NaN, never another row.
#include "operands.wgsl"
#let MATRIX = 'table'
#include "../pack/unpack.wgsl"

@group(0) @binding(1) var<storage> ids: array<u32>;
@group(0) @binding(2) var<storage> table: array<${FORMAT === 'f32' ? Pack : Packed}>;
@group(0) @binding(3) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  let token = index / params.packsPerRow;
  if (token >= params.tokens) { return; }
  let id = ids[token];
  var value = Pack(notANumber(id));
  let pack = index % params.packsPerRow;
  if (id < params.rows) {
    value = ${FORMAT === 'f32' ? 'table[id * params.packsPerRow + pack]' : 'unpackQuad(id, pack, params.packsPerRow)'};
  }
  out[index] = value;
}

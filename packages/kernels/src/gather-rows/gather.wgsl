// Copies bits, so it serves floats and integers. The index -1 gives zeros, and any other bad index NaN.
#include "../common/grid.wgsl"
#option WIDTH = 4
#option SOURCES = false
#let Words = WIDTH === 4 ? 'vec4u' : 'u32'

struct Params {
  batch: u32,
  rows: u32,
  picks: u32,
  packsPerRow: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Words}>;
@group(0) @binding(2) var<storage> indices: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<${Words}>;
@group(0) @binding(4) var<storage, read_write> sources: array<u32>;

const NONE = 0xffffffffu;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  let pick = i / params.packsPerRow;
  let pack = i % params.packsPerRow;
  if (pick >= params.batch * params.picks) { return; }
  let index = indices[pick];
  let source = select(NONE, pick / params.picks * params.rows + index, index < params.rows);
  var value = ${Words}(select(0x7fc00000u, 0u, index == NONE));
  if (source != NONE) { value = x[source * params.packsPerRow + pack]; }
  out[i] = value;
  #if SOURCES
  if (pack == 0) { sources[pick] = source; }
  #end
}

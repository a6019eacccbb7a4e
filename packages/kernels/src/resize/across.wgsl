// Narrows or widens the rows that the second pass will read, rounding to bytes.
#include "filter.wgsl"

struct Params {
  rows: u32,
  columns: u32,
  firstRow: u32,
  inputWidth: u32,
  windowLength: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(3) var<storage, read_write> strip: array<u32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  let row = i / params.columns;
  if (row >= params.rows) { return; }
  let colour = filtered(i % params.columns * params.windowLength, (params.firstRow + row) * params.inputWidth, 1);
  strip[i] = colour.r | (colour.g << 8) | (colour.b << 16);
}

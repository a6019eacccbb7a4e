// Resizes the columns, then orders, normalises and pads the result as it is stored.
#include "filter.wgsl"

struct Params {
  // The bits of the means, then of the standard deviations.
  statistics: array<vec4u, 2>,
  rows: u32,
  columns: u32,
  paddedRows: u32,
  paddedColumns: u32,
  channels: u32,
  reversed: u32,
  firstWindow: u32,
  windowLength: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  let row = i / params.paddedColumns;
  let column = i % params.paddedColumns;
  if (row >= params.paddedRows) { return; }

  var value = vec3f();
  if (row < params.rows && column < params.columns) {
    let colour = vec3f(filtered(params.firstWindow + row * params.windowLength, column, params.columns));
    let ordered = select(colour, colour.bgr, params.reversed == 1);
    value = (ordered - bitcast<vec3f>(params.statistics[0].xyz)) / bitcast<vec3f>(params.statistics[1].xyz);
  }
  let at = i * params.channels;
  out[at] = value.x;
  out[at + 1] = value.y;
  out[at + 2] = value.z;
  if (params.channels == 4) { out[at + 3] = 0.0; }
}

// [batch, rows, columns] to [batch, columns, rows] through workgroup memory, so both sides move whole cache lines.
#include "../common/grid.wgsl"

struct Params {
  batch: u32,
  rows: u32,
  columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<u32>;
@group(0) @binding(2) var<storage, read_write> out: array<u32>;

// The spare word spreads a column over the memory banks.
var<workgroup> tile: array<array<u32, 33>, 32>;

@compute @workgroup_size(32, 8)
fn main(grid: Grid, @builtin(local_invocation_id) thread: vec3u) {
  let group = groupIndex(grid);
  let across = ceilDiv(params.columns, 32);
  let down = ceilDiv(params.rows, 32);
  let matrix = group / (across * down);
  if (matrix >= params.batch) { return; }
  let start = matrix * params.rows * params.columns;
  let row = group / across % down * 32;
  let column = group % across * 32;

  for (var i = thread.y; i < 32; i += 8) {
    if (row + i < params.rows && column + thread.x < params.columns) {
      tile[i][thread.x] = x[start + (row + i) * params.columns + column + thread.x];
    }
  }
  workgroupBarrier();
  for (var i = thread.y; i < 32; i += 8) {
    if (column + i < params.columns && row + thread.x < params.rows) {
      out[start + (column + i) * params.rows + row + thread.x] = tile[thread.x][i];
    }
  }
}

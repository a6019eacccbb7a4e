// Merges `fanIn` runs into one and keeps its best: each entry finds its rank by a binary search in the other runs.
// The LAST merge of a top-k writes the result itself.
#include "entry.wgsl"
#option LAST = false

struct Params {
  rows: u32,
  runs: u32,
  capacity: u32,
  fanIn: u32,
  mergedCapacity: u32,
  columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> runs: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> merged: array<vec2u>;
@group(0) @binding(3) var<storage> x: array<f32>;
@group(0) @binding(4) var<storage, read_write> values: array<f32>;
@group(0) @binding(5) var<storage, read_write> indices: array<u32>;

fn headerOf(row: u32, run: u32) -> u32 {
  return (row * params.runs + run) * (params.capacity + 1);
}

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let position = index % params.capacity;
  let run = index / params.capacity % params.runs;
  let row = index / params.capacity / params.runs;
  if (row >= params.rows) { return; }
  let first = run / params.fanIn * params.fanIn;
  let end = min(first + params.fanIn, params.runs);

  #if !LAST
  let destination = (row * ceilDiv(params.runs, params.fanIn) + run / params.fanIn) * (params.mergedCapacity + 1);
  if (run == first && position == 0) {
    var length = 0u;
    for (var other = first; other < end; other++) { length += runs[headerOf(row, other)].x; }
    merged[destination] = Entry(min(length, params.mergedCapacity), 0);
  }
  #end
  if (position >= runs[headerOf(row, run)].x) { return; }

  let entry = runs[headerOf(row, run) + 1 + position];
  var rank = position;
  for (var other = first; other < end && rank < params.mergedCapacity; other++) {
    let header = headerOf(row, other);
    var low = 0u;
    var high = select(runs[header].x, 0, other == run);
    while (low < high) {
      let middle = (low + high) / 2;
      let before = precedes(runs[header + 1 + middle], entry);
      low = select(low, middle + 1, before);
      high = select(middle, high, before);
    }
    rank += low;
  }
  if (rank >= params.mergedCapacity) { return; }
  #if LAST
  values[row * params.mergedCapacity + rank] = x[row * params.columns + entry.y];
  indices[row * params.mergedCapacity + rank] = entry.y;
  #else
  merged[destination + 1 + rank] = entry;
  #end
}

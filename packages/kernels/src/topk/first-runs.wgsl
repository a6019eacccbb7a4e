// A workgroup makes one run of the entries that the includer's `entryAt` gives. Each thread counts those before its own.
#include "entry.wgsl"
#option RUN = 256

@group(0) @binding(1) var<storage, read_write> runs: array<vec2u>;

var<workgroup> entries: array<Entry, ${RUN}>;

fn sortRun(run: u32, thread: u32) {
  let row = run / params.runs;
  if (row >= params.rows) { return; }
  let position = run % params.runs * ${RUN} + thread;
  var entry = ABSENT;
  if (position < params.length) { entry = entryAt(row, position); }
  entries[thread] = entry;
  workgroupBarrier();

  let present = entry.x != ABSENT.x;
  if (!present && thread > 0) { return; }
  var rank = 0u;
  var length = 0u;
  for (var i = 0u; i < ${RUN}; i++) {
    let other = entries[i];
    rank += u32(precedes(other, entry));
    length += u32(other.x != ABSENT.x);
  }
  let header = run * (params.capacity + 1);
  if (thread == 0) { runs[header] = Entry(min(length, params.capacity), 0); }
  if (present && rank < params.capacity) { runs[header + 1 + rank] = entry; }
}

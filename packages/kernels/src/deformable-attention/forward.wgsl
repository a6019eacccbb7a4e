// A thread samples and sums every level and point of one row, for PACKS packs, so no sample is ever stored.
#include "sampling.wgsl"

@group(0) @binding(3) var<storage> value: array<${Pack}>;
@group(0) @binding(4) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let row = index / params.lanes;
  let lane = index % params.lanes;
  if (row >= rowCount()) { return; }

  #for pack in PACKS
  var sum${pack} = Pack();
  #end
  let samples = params.levelCount * params.points;
  for (var i = 0u; i < samples; i++) {
    let level = params.levels[i / params.points];
    let position = positionOf(row * samples + i, level.xy);
    if (isOutside(position, level.xy)) { continue; }
    let corners = cornersOf(position, level, row);
    let shares = corners.inside * corners.across * corners.down * weightOf(row * samples + i);
    let starts = corners.starts + lane;
    #for pack in PACKS
    sum${pack} +=
      #for corner in 4
      ${corner ? '+' : ''} shares[${corner}] * value[starts[${corner}] + ${pack} * params.lanes]
      #end
    ;
    #end
  }
  #for pack in PACKS
  out[(row * ${PACKS} + ${pack}) * params.lanes + lane] = sum${pack};
  #end
}

// Writes rows in the formats of format.ts.
#include "../common/rows.wgsl"
#option FORMAT = "f16"

struct Params {
  rows: u32,
  packs: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> out: array<${FORMAT === 'f16' ? 'vec2u' : 'u32'}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let start = row * params.packs;

  #if FORMAT === 'f16'
  for (var i = start + lane; i < start + params.packs; i += LANES) {
    // Rounded here, as a driver's own packing may truncate.
    let bits = bitcast<vec4u>(clamp(x[i], vec4f(-65504), vec4f(65504)));
    let rounded = bitcast<vec4f>((bits + 0x1000) & vec4u(0xffffe000));
    out[i] = vec2u(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
  }
  #else
  var magnitudes = vec4f();
  for (var i = lane; i < params.packs; i += LANES) { magnitudes = max(magnitudes, abs(x[start + i])); }
  let largest = maxOfRow(magnitudes, lane);
  for (var i = lane; i < params.packs; i += LANES) {
    out[start + row + i] = pack4x8snorm(x[start + i] / max(largest, 1e-30));
  }
  if (lane == 0) { out[start + row + params.packs] = bitcast<u32>(largest * (1.0 / 127)); }
  #end
}

#include "../common/grid.wgsl"
#include "../common/pack.wgsl"

struct Params {
  tokens: u32,
  rows: u32,
  packsPerRow: u32,
  paddingRow: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

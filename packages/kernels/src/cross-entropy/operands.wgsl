#include "../common/rows.wgsl"
#include "../softmax/statistics.wgsl"

struct Params {
  rows: u32,
  packs: u32,
  ignoreIndex: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage> targets: array<u32>;

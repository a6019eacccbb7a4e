#include "region.wgsl"

// The side of the squares of pixels that share a list of boxes.
const TILE = 4u;

fn tileCounts() -> vec2u {
  return (params.levels[params.level].xy + TILE - 1) / TILE;
}

// Whether any sample may fall within a pixel of the rectangle from `low` to `high`.
fn touches(region: Region, low: vec2u, high: vec2u) -> bool {
  let end = region.start + region.bin * vec2f(vec2u(params.outputWidth, params.outputHeight));
  return all(min(region.start, end) <= vec2f(high) + 1) && all(max(region.start, end) >= vec2f(low) - 1);
}

// A row is one head of one query. It has a sample for each level and point. Pairs are x, then y.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#option PACKS = 1
#option WEIGHTED = true

struct Params {
  // Width, height, the level's first pixel and its first cell.
  levels: array<vec4u, 8>,
  levelCount: u32,
  points: u32,
  batch: u32,
  queries: u32,
  heads: u32,
  pixels: u32,
  cells: u32,
  lanes: u32,
  // Locations run from 0 to 1 once they are multiplied by `gain` and moved by 1 - gain.
  gain: f32,
  // 1 if those are the centres of the outer pixels, and 0 if they are their outer edges.
  inset: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> locations: array<vec2f>;
@group(0) @binding(2) var<storage> weights: array<f32>;

fn weightOf(sample: u32) -> f32 {
  return ${WEIGHTED ? 'weights[sample]' : '1'};
}

fn rowCount() -> u32 {
  return params.batch * params.queries * params.heads;
}

// In pixels, whose centres are whole numbers.
fn positionOf(sample: u32, size: vec2u) -> vec2f {
  let location = locations[sample] * params.gain + (1 - params.gain);
  return location * (vec2f(size) - params.inset) - 0.5 * (1 - params.inset);
}

fn isOutside(position: vec2f, size: vec2u) -> bool {
  return any((position < vec2f(-1)) | (position >= vec2f(size)));
}

// A sample's cell is the square between the four pixels around it, named by the last of them.
fn cellOf(position: vec2f, size: vec2u) -> vec2u {
  return min(vec2u(floor(position) + 1), size);
}

// The four pixels, row by row. One outside the map has a share of zero, and its neighbour's place.
struct Corners {
  // Where the head's packs start in `value`.
  starts: vec4u,
  inside: vec4f,
  across: vec4f,
  down: vec4f,
}

fn cornersOf(position: vec2f, level: vec4u, row: u32) -> Corners {
  let size = level.xy;
  let cell = cellOf(position, size);
  let low = max(cell, vec2u(1)) - 1;
  let high = min(cell, size - 1);
  let hasLow = vec2f(cell > vec2u());
  let hasHigh = vec2f(cell < size);
  let far = position - floor(position);
  let first = row / (params.queries * params.heads) * params.pixels + level.z;
  let pixels = first + vec4u(low.yy, high.yy) * size.x + vec4u(low.x, high.x, low.x, high.x);
  return Corners(
    (pixels * params.heads + row % params.heads) * params.lanes * ${PACKS},
    vec4f(hasLow.x, hasHigh.x, hasLow.x, hasHigh.x) * vec4f(hasLow.yy, hasHigh.yy),
    vec4f(1 - far.x, far.x, 1 - far.x, far.x),
    vec4f(1 - far.yy, far.yy),
  );
}

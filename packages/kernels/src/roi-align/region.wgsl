// Where a box's samples fall, as in torchvision. Pairs are x, then y.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#option PACKS = 1

struct Params {
  // Width, height, and the bits of the scale and of the least area of a box that this level takes.
  levels: array<vec4u, 5>,
  batch: u32,
  boxes: u32,
  // 0 if each box starts with its image's number.
  boxesPerImage: u32,
  outputWidth: u32,
  outputHeight: u32,
  samplingRatio: f32,
  aligned: u32,
  lanes: u32,
  // The backward pass takes one level at a time.
  level: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> boxes: array<f32>;

struct Region {
  valid: bool,
  image: u32,
  level: u32,
  start: vec2f,
  bin: vec2f,
  samples: vec2f,
}

fn regionOf(box: u32) -> Region {
  let listed = params.boxesPerImage == 0;
  let at = select(4 * box, 5 * box + 1, listed);
  let corners = vec4f(boxes[at], boxes[at + 1], boxes[at + 2], boxes[at + 3]);
  var image = f32(box / max(params.boxesPerImage, 1));
  if (listed) { image = boxes[at - 1]; }
  let valid = !any(isNan(corners)) && all(abs(corners) < vec4f(1e30)) && image >= 0 && image < f32(params.batch);

  let sides = corners.zw - corners.xy;
  var level = 0u;
  #for level in [1, 2, 3, 4]
  level += u32(sides.x * sides.y >= bitcast<f32>(params.levels[${level}].w));
  #end
  let scaled = corners * bitcast<f32>(params.levels[level].z) - 0.5 * f32(params.aligned);
  var extent = scaled.zw - scaled.xy;
  if (params.aligned == 0) { extent = max(extent, vec2f(1)); }

  let bins = vec2f(vec2u(params.outputWidth, params.outputHeight));
  // A GPU's division may make 14 / 7 a little over 2, so a product, which is exact, does the rounding up.
  let nearest = round(extent / bins);
  var samples = nearest + vec2f(nearest * bins < extent);
  if (params.samplingRatio > 0) { samples = vec2f(params.samplingRatio); }
  return Region(valid, u32(image), level, scaled.xy, extent / bins, max(samples, vec2f()));
}

// Some of one bin's samples along one axis.
struct Samples {
  first: f32,
  step: f32,
  count: u32,
}

// At least those from `low` to `high`, and few more: a box far larger than the map costs no more than the map.
fn samplesBetween(origin: f32, bin: f32, samples: f32, low: f32, high: f32) -> Samples {
  let step = bin / max(samples, 1);
  if (step < 0.25) { return Samples(origin + 0.5 * step, step, u32(samples)); }
  let skipped = max(0, floor((low - origin) / step - 0.5));
  let count = clamp(samples - skipped, 0, ceil((high - low) / step) + 2);
  return Samples(origin + (skipped + 0.5) * step, step, u32(count));
}

// Up to a pixel outside the map, a sample takes the edge's value. Further out it is zero.
fn isOutside(position: f32, size: f32) -> bool {
  return position < -1 || position > size;
}

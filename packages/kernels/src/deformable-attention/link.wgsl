// Chains each sample to the others of its cell and head, in whatever order the threads arrive.
// `chains` has two words for each: the last sample's number plus one, and the bits of the largest term.
#include "sampling.wgsl"

@group(0) @binding(3) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(4) var<storage, read_write> chains: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> links: array<vec4u>;

// These order as magnitudes do, with infinity and NaN on top.
fn magnitudeBits(x: vec4f) -> vec4u {
  return bitcast<vec4u>(x) & vec4u(0x7fffffff);
}

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = groupIndex(grid) * 64 + thread;
  if (row >= rowCount()) { return; }
  var bits = vec4u();
  for (var pack = 0u; pack < params.lanes; pack++) {
    bits = max(bits, magnitudeBits(vec4f(gradOut[row * params.lanes + pack])));
  }
  let largest = bitcast<f32>(max(max(bits.x, bits.y), max(bits.z, bits.w)));

  let samples = params.levelCount * params.points;
  for (var i = 0u; i < samples; i++) {
    let sample = row * samples + i;
    let level = params.levels[i / params.points];
    let position = positionOf(sample, level.xy);
    let weight = weightOf(sample);
    let bound = magnitudeBits(vec4f(largest * weight)).x;
    if (bound == 0 || isOutside(position, level.xy)) { continue; }
    let cell = cellOf(position, level.xy);
    let place = row / (params.queries * params.heads) * params.cells + level.w + cell.y * (level.x + 1) + cell.x;
    let chain = 2 * (place * params.heads + row % params.heads);
    atomicMax(&chains[chain + 1], bound);
    let earlier = atomicExchange(&chains[chain], sample + 1);
    links[sample] = vec4u(bitcast<vec3u>(vec3f(position - floor(position), weight)), earlier);
  }
}

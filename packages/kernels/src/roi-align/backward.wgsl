// Each pixel gathers from the bins that sampled it, in the boxes' order: no atomics, so every run gives the same bits.
#include "tiles.wgsl"

@group(0) @binding(2) var<storage> lists: array<u32>;
@group(0) @binding(3) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(4) var<storage, read_write> gradMap: array<${Pack}>;

// Bilinear weights are a product of one for each axis, and so is their sum over a bin's grid of samples.
fn shareOf(pixel: f32, size: f32, origin: f32, bin: f32, samples: f32) -> f32 {
  let near = samplesBetween(origin, bin, samples, pixel - 1, pixel + 1);
  var share = 0.0;
  for (var i = 0u; i < near.count; i++) {
    let position = near.first + f32(i) * near.step;
    share += select(max(0, 1 - abs(clamp(position, 0, size - 1) - pixel)), 0, isOutside(position, size));
  }
  return share / max(samples, 1);
}

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let lane = index % params.lanes;
  let place = index / params.lanes;
  let size = params.levels[params.level].xy;
  let image = place / (size.x * size.y);
  if (image >= params.batch) { return; }

  let packs = params.lanes * ${PACKS};
  let pixel = vec2u(place % size.x, place / size.x % size.y);
  let centre = vec2f(pixel);
  let tiles = tileCounts();
  let words = ceilDiv(params.boxes, 32);
  let list = ((image * tiles.y + pixel.y / TILE) * tiles.x + pixel.x / TILE) * words;
  let lastBin = vec2f(vec2u(params.outputWidth, params.outputHeight)) - 1;
  #for pack in PACKS
  var sum${pack} = Pack();
  #end

  for (var word = 0u; word < words; word++) {
    for (var bits = lists[list + word]; bits != 0; bits &= bits - 1) {
      let box = 32 * word + firstTrailingBit(bits);
      let region = regionOf(box);
      if (!touches(region, pixel, pixel)) { continue; }
      let flat = region.bin < vec2f(1e-3);
      let first = vec2u(select(clamp((centre - 1 - region.start) / region.bin, vec2f(), lastBin), vec2f(), flat));
      let last = vec2u(select(clamp((centre + 1 - region.start) / region.bin, vec2f(), lastBin), lastBin, flat));

      for (var row = first.y; row <= last.y; row++) {
        let top = region.start.y + f32(row) * region.bin.y;
        let rowShare = shareOf(centre.y, f32(size.y), top, region.bin.y, region.samples.y);
        if (rowShare == 0) { continue; }
        for (var column = first.x; column <= last.x; column++) {
          let left = region.start.x + f32(column) * region.bin.x;
          let share = rowShare * shareOf(centre.x, f32(size.x), left, region.bin.x, region.samples.x);
          if (share == 0) { continue; }
          let at = ((box * params.outputHeight + row) * params.outputWidth + column) * packs + lane;
          #for pack in PACKS
          sum${pack} += share * gradOut[at + ${pack} * params.lanes];
          #end
        }
      }
    }
  }
  #for pack in PACKS
  gradMap[place * packs + lane + ${pack} * params.lanes] = sum${pack};
  #end
}

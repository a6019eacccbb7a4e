// Sets a bit for each box that touches a tile, so that a pixel need not try every box.
#include "tiles.wgsl"

@group(0) @binding(2) var<storage, read_write> lists: array<u32>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let words = ceilDiv(params.boxes, 32);
  let tiles = tileCounts();
  let tile = index / words;
  let image = tile / (tiles.x * tiles.y);
  if (image >= params.batch) { return; }

  let corner = vec2u(tile % tiles.x, tile / tiles.x % tiles.y) * TILE;
  var first = index % words * 32;
  var end = min(first + 32, params.boxes);
  if (params.boxesPerImage > 0) {
    first = max(first, image * params.boxesPerImage);
    end = min(end, (image + 1) * params.boxesPerImage);
  }
  var bits = 0u;
  for (var box = first; box < end; box++) {
    let region = regionOf(box);
    let here = region.valid && region.image == image && region.level == params.level;
    bits |= u32(here && touches(region, corner, corner + TILE - 1)) << (box % 32);
  }
  lists[index] = bits;
}

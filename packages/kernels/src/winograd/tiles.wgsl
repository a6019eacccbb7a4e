// Winograd's F(4×4, 3×3) (Lavin and Gray, 2016) gets a tile of 4×4 outputs from 36 products in place of 144.
// It evaluates at 0, ±NEAR, ±FAR and infinity; these points lose less accuracy than the usual ±1 and ±2.
// A launch takes `tiles` tiles from `firstTile` on, a thread for each tile and pack of channels.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#option THREADS = 64

const NEAR = sqrt(0.5);
const FAR = sqrt(2.0);

struct Params {
#include "../common/windows/sizes.wgsl"
  filters: u32,
  firstTile: u32,
  tiles: u32,
  relu: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

struct Corner {
  image: u32,
  y: u32,
  x: u32,
}

// A tile's first output pixel.
fn cornerOf(tile: u32) -> Corner {
  let across = ceilDiv(params.outWidth, 4);
  let down = ceilDiv(params.outHeight, 4);
  let line = (params.firstTile + tile) / across;
  let image = line / down;
  return Corner(image, 4 * (line - image * down), 4 * (params.firstTile + tile - line * across));
}

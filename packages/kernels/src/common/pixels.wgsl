// For kernels with a thread for each pack of a map [images, height, width, channels].
#include "grid.wgsl"
#include "pack.wgsl"

struct Place {
  image: u32,
  y: u32,
  x: u32,
  pack: u32,
}

fn placeOf(index: u32, height: u32, width: u32) -> Place {
  let packs = params.channels / ${WIDTH};
  let pixel = index / packs;
  let line = pixel / width;
  let image = line / height;
  return Place(image, line - image * height, pixel - line * width, index - pixel * packs);
}

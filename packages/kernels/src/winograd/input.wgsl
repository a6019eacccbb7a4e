// From 6×6 pixels of x to spectra [36, tiles, channels].
#include "tiles.wgsl"

@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage, read_write> spectra: array<${Pack}>;

fn transform(d: array<Pack, 6>) -> array<Pack, 6> {
  let nearEven = d[4] - 2 * d[2];
  let nearOdd = NEAR * d[3] - FAR * d[1];
  let farEven = d[4] - 0.5 * d[2];
  let farOdd = FAR * d[3] - NEAR * d[1];
  return array(
    d[0] - 2.5 * d[2] + d[4],
    nearEven + nearOdd,
    nearEven - nearOdd,
    farEven + farOdd,
    farEven - farOdd,
    d[1] - 2.5 * d[3] + d[5],
  );
}

// Coordinates above or left of the map wrap round, so one comparison finds the padding on either side.
fn pixel(image: u32, row: u32, column: u32, pack: u32) -> Pack {
  let inside = (row < params.height) & (column < params.width);
  let at = ((image * params.height + row) * params.width + column) * (params.channels / ${WIDTH}) + pack;
  return select(Pack(), x[select(0, at, inside)], inside);
}

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * ${THREADS} + thread;
  let packs = params.channels / ${WIDTH};
  let tile = index / packs;
  if (tile >= params.tiles) { return; }
  let corner = cornerOf(tile);
  let top = corner.y - params.paddingY;
  let left = corner.x - params.paddingX;

  #for i in 6
  let row${i} = transform(array(
    #for j in 6
    pixel(corner.image, top + ${i}, left + ${j}, index - tile * packs),
    #end
  ));
  #end
  #for j in 6
  let column${j} = transform(array(row0[${j}], row1[${j}], row2[${j}], row3[${j}], row4[${j}], row5[${j}]));
  #for i in 6
  spectra[${6 * i + j} * params.tiles * packs + index] = column${j}[${i}];
  #end
  #end
}

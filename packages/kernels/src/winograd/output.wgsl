// From products [36, tiles, filters] to 4×4 pixels of out.
#include "tiles.wgsl"
#include "../conv/store.wgsl"

@group(0) @binding(1) var<storage> products: array<${Pack}>;

fn transform(m: array<Pack, 6>) -> array<Pack, 4> {
  let nearEven = m[1] + m[2];
  let nearOdd = NEAR * (m[1] - m[2]);
  let farEven = m[3] + m[4];
  let farOdd = FAR * (m[3] - m[4]);
  return array(m[0] + nearEven + farEven, nearOdd + farOdd, 0.5 * nearEven + 2 * farEven, 0.5 * nearOdd + 2 * farOdd + m[5]);
}

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * ${THREADS} + thread;
  let packs = params.filters / ${WIDTH};
  let tile = index / packs;
  if (tile >= params.tiles) { return; }
  let pack = index - tile * packs;
  let terms = termsOf(pack * ${WIDTH});
  let corner = cornerOf(tile);
  let start = ((corner.image * params.outHeight + corner.y) * params.outWidth + corner.x) * packs + pack;

  #for i in 6
  let row${i} = transform(array(
    #for j in 6
    products[${6 * i + j} * params.tiles * packs + index],
    #end
  ));
  #end
  #for j in 4
  let column${j} = transform(array(row0[${j}], row1[${j}], row2[${j}], row3[${j}], row4[${j}], row5[${j}]));
  #for i in 4
  if ((corner.y + ${i} < params.outHeight) & (corner.x + ${j} < params.outWidth)) {
    let at = start + (${i} * params.outWidth + ${j}) * packs;
    out[at] = finish(at, terms, column${j}[${i}]);
  }
  #end
  #end
}

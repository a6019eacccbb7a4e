// From the weight [filters, 3, 3, channels] to spectra [36, filters, channels].
#include "tiles.wgsl"

@group(0) @binding(1) var<storage> weight: array<${Pack}>;
@group(0) @binding(2) var<storage, read_write> spectra: array<${Pack}>;

fn transform(first: Pack, middle: Pack, last: Pack) -> array<Pack, 6> {
  let nearEven = first * (-2.0 / 3) - last * (1.0 / 3);
  let nearOdd = middle * (-2 * NEAR / 3);
  let farEven = first * (1.0 / 6) + last * (1.0 / 3);
  let farOdd = middle * (FAR / 6);
  return array(first, nearEven + nearOdd, nearEven - nearOdd, farEven + farOdd, farEven - farOdd, last);
}

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * ${THREADS} + thread;
  let packs = params.channels / ${WIDTH};
  if (index >= params.filters * packs) { return; }
  let start = index + index / packs * 8 * packs;

  #for i in 3
  let row${i} = transform(
    #for j in 3
    weight[start + ${3 * i + j} * packs],
    #end
  );
  #end
  #for j in 6
  let column${j} = transform(row0[${j}], row1[${j}], row2[${j}]);
  #for i in 6
  spectra[${6 * i + j} * params.filters * packs + index] = column${j}[${i}];
  #end
  #end
}

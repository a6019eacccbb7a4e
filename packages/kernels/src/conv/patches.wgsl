// Reads the map x as a matrix that is never stored: a row for each window, a column for each tap and channel.
// Coordinates above or left of the map wrap round, so one comparison finds the padding on either side.
#option WIDTH_X = 4

@group(0) @binding(7) var<storage> x: array<${WIDTH_X === 4 ? 'vec4f' : 'f32'}>;

// Four places, or four offsets between places. `index` counts packs of x.
struct Places {
  y: vec4u,
  x: vec4u,
  index: vec4u,
}

// The first tap of four neighbouring windows. Those past the last lie wholly in the padding.
fn cornersOf(first: u32) -> Places {
  let window = first + vec4u(0, 1, 2, 3);
  let line = window / params.outWidth;
  let image = line / params.outHeight;
  let top = (line - image * params.outHeight) * params.strideY - params.paddingY;
  let left = (window - line * params.outWidth) * params.strideX - params.paddingX;
  let index = ((image * params.height + top) * params.width + left) * (params.channels / ${WIDTH_X});
  return Places(select(vec4u(params.height), top, image < vec4u(params.images)), left, index);
}

// Where four neighbouring columns lie from a window's corner. Those past the last lie in the padding.
fn tapsOf(first: u32) -> Places {
  let column = ${WIDTH_X === 4 ? 'vec4u(first)' : 'first + vec4u(0, 1, 2, 3)'};
  let tap = column / params.channels;
  let row = tap / params.kernelX;
  let down = row * params.dilationY;
  let right = (tap - row * params.kernelX) * params.dilationX;
  let index = ((down * params.width + right - tap) * params.channels + column) / ${WIDTH_X};
  return Places(select(vec4u(1 << 30), down, row < vec4u(params.kernelY)), right, index);
}

// Element [i][j] is column j of window i.
fn patchBlock(corners: Places, taps: Places) -> mat4x4f {
  #if WIDTH_X === 4
  let inside = (corners.y + taps.y[0] < vec4u(params.height)) & (corners.x + taps.x[0] < vec4u(params.width));
  let at = select(vec4u(), corners.index + taps.index[0], inside);
  return mat4x4f(
    #for i in 4
    select(vec4f(), x[at[${i}]], inside[${i}]),
    #end
  );
  #else
  #for i in 4
  let inside${i} = (corners.y[${i}] + taps.y < vec4u(params.height)) & (corners.x[${i}] + taps.x < vec4u(params.width));
  let at${i} = select(vec4u(), corners.index[${i}] + taps.index, inside${i});
  #end
  return mat4x4f(
    #for i in 4
    select(vec4f(), vec4f(x[at${i}[0]], x[at${i}[1]], x[at${i}[2]], x[at${i}[3]]), inside${i}),
    #end
  );
  #end
}

// Reduces [outer, length, inner] to [outer, chunks, inner], each chunk a run of the middle dimension.
// Packs lie along inner, or with FOLD, where inner is 1, along length.
#include "../common/rows.wgsl"
#option MAXIMUM = false
#option FACTOR = false
#option FOLD = false

struct Params {
  outputs: u32,
  length: u32,
  inner: u32,
  chunks: u32,
  scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<${Pack}>;
@group(0) @binding(2) var<storage> factor: array<${Pack}>;
@group(0) @binding(3) var<storage, read_write> out: array<${FOLD ? 'f32' : Pack}>;

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let output = rowIndex(grid, thread);
  if (output >= params.outputs) { return; }
  let lane = thread % LANES;
  let chunk = output / params.inner;
  let start = chunk / params.chunks * params.length * params.inner + output % params.inner;
  let chunkLength = ceilDiv(params.length, params.chunks);
  let first = chunk % params.chunks * chunkLength;
  let end = min(first + chunkLength, params.length);

  #if MAXIMUM
  var part = x[start + first * params.inner];
  var nans = Pack();
  for (var i = first + lane; i < end; i += LANES) {
    let value = x[start + i * params.inner];
    part = max(part, value);
    nans += packOf(vec4f(isNan(vec4f(value))));
  }
  #if FOLD
  let total = select(maxOfRow(part, lane), notANumber(end), sumOfRow(nans, lane) > 0);
  #else
  let total = packOf(select(rowMax(vec4f(part), lane), vec4f(notANumber(end)), rowSum(vec4f(nans), lane) > vec4f()));
  #end
  #else
  var part = Pack();
  for (var i = first + lane; i < end; i += LANES) {
    let at = start + i * params.inner;
    part += x[at]${FACTOR ? ' * factor[at]' : ''};
  }
  let total = ${FOLD ? 'sumOfRow(part, lane)' : 'packOf(rowSum(vec4f(part), lane))'};
  #end
  if (lane == 0) { out[output] = total * params.scale; }
}

// Moves and scales a reference box by a network's deltas, as Faster R-CNN does. Anchors are worked out, never stored.
#include "../common/grid.wgsl"
#option ANCHORS = false
#option INDICES = false
#option SIZES = false

struct Params {
  // The bits of the four weights, then of each anchor's corners around its centre.
  weights: array<vec4u, 1>,
  cells: array<vec4u, 12>,
  batch: u32,
  rows: u32,
  picks: u32,
  classes: u32,
  cellCount: u32,
  gridWidth: u32,
  stride: f32,
  clips: u32,
  clipHeight: f32,
  clipWidth: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> deltas: array<vec4f>;
@group(0) @binding(2) var<storage> boxes: array<vec4f>;
@group(0) @binding(3) var<storage> indices: array<u32>;
@group(0) @binding(4) var<storage> sizes: array<vec2f>;
@group(0) @binding(5) var<storage, read_write> out: array<vec4f>;

const MOST_GROWTH = log(1000.0 / 16.0);

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let i = groupIndex(grid) * 256 + thread;
  let pick = i / params.classes;
  let image = pick / params.picks;
  if (image >= params.batch) { return; }
  let row = ${INDICES ? 'indices[pick]' : 'pick % params.picks'};
  if (row >= params.rows) {
    out[i] = vec4f(select(notANumber(row), 0, row == 0xffffffff));
    return;
  }

  #if ANCHORS
  let place = row / params.cellCount;
  let shift = vec2f(vec2u(place % params.gridWidth, place / params.gridWidth)) * params.stride;
  let box = bitcast<vec4f>(params.cells[row % params.cellCount]) + shift.xyxy;
  #else
  let box = boxes[image * params.rows + row];
  #end
  let delta = deltas[(image * params.rows + row) * params.classes + i % params.classes] / bitcast<vec4f>(params.weights[0]);
  let sides = box.zw - box.xy;
  let centre = box.xy + (0.5 + delta.xy) * sides;
  let reach = 0.5 * exp(min(delta.zw, vec2f(MOST_GROWTH))) * sides;
  var corners = vec4f(centre - reach, centre + reach);
  let limit = ${SIZES ? 'sizes[image].yx' : 'vec2f(params.clipWidth, params.clipHeight)'};
  if (params.clips == 1) { corners = clamp(corners, vec4f(), limit.xyxy); }
  // Capping and clipping would turn a diverged network's NaN into a likely box.
  out[i] = select(corners, vec4f(notANumber(i)), any(isNan(delta) | isNan(box)));
}

// The candidates go by in score order, CHUNK at a time, one for each thread. A set of a chunk's members is 128 bits.
#include "../common/grid.wgsl"
#option CHUNK = 128
#option GROUPS = false

struct Params {
  batch: u32,
  boxes: u32,
  // The distance between two images' groups: 0 if they share them.
  groupStride: u32,
  maxOutputs: u32,
  iouThreshold: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> sorted: array<vec2u>;
@group(0) @binding(2) var<storage> boxes: array<vec4f>;
@group(0) @binding(3) var<storage> groups: array<u32>;

const CHUNK = ${CHUNK}u;

var<workgroup> chunkBoxes: array<vec4f, CHUNK>;
var<workgroup> chunkGroups: array<u32, CHUNK>;

fn candidateCount(image: u32) -> u32 {
  return sorted[image * (max(params.boxes, 1) + 1)].x;
}

// The index of the box at this rank. Ranks past the end give the last.
fn indexAt(image: u32, rank: u32) -> u32 {
  return sorted[image * (params.boxes + 1) + min(rank + 1, candidateCount(image))].y;
}

fn groupOf(image: u32, index: u32) -> u32 {
  return ${GROUPS ? 'groups[image * params.groupStride + index]' : '0'};
}

// With no division, which a GPU rounds loosely, and which two empty boxes would turn into NaN.
fn overlap(a: vec4f, b: vec4f) -> bool {
  let sides = max(min(a.zw, b.zw) - max(a.xy, b.xy), vec2f());
  let intersection = sides.x * sides.y;
  let areas = (a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y);
  return intersection > max(params.iouThreshold * (areas - intersection), 0);
}

fn only(member: u32) -> vec4u {
  return select(vec4u(), vec4u(1u << (member % 32)), vec4u(member / 32) == vec4u(0, 1, 2, 3));
}

fn stage(image: u32, index: u32, thread: u32) {
  chunkBoxes[thread] = boxes[image * params.boxes + index];
  chunkGroups[thread] = groupOf(image, index);
}

// Those of the staged chunk's first `members` that would suppress this box.
fn rivalsOf(box: vec4f, group: u32, members: u32) -> vec4u {
  var rivals = vec4u();
  for (var member = 0u; member < members; member++) {
    if (overlap(box, chunkBoxes[member]) && group == chunkGroups[member]) { rivals |= only(member); }
  }
  return rivals;
}

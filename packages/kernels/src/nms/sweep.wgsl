// One workgroup an image. Each chunk is tested against all that has been kept, then settled within itself.
// It stops at `maxOutputs`, and without MASKS it needs no memory for pairs, so it takes any number of boxes.
#include "chunk.wgsl"
#option MASKS = false

@group(0) @binding(4) var<storage> masks: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> keptBoxes: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> indices: array<u32>;
@group(0) @binding(7) var<storage, read_write> count: array<u32>;

var<workgroup> rivals: array<vec4u, CHUNK>;
var<workgroup> survivors: vec4u;
#if MASKS
var<workgroup> keptSets: array<vec4u, 128>;
#end

fn sizeOf(members: vec4u) -> u32 {
  return dot(countOneBits(members), vec4u(1));
}

fn before(member: u32) -> vec4u {
  return select(only(member) - 1, vec4u(), vec4u(member / 32) < vec4u(0, 1, 2, 3));
}

@compute @workgroup_size(CHUNK)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let image = groupIndex(grid);
  if (image >= params.batch) { return; }
  let candidates = candidateCount(image);
  let output = image * params.maxOutputs;
  var kept = 0u;

  for (var chunk = 0u; chunk * CHUNK < candidates && kept < params.maxOutputs; chunk++) {
    let rank = chunk * CHUNK + thread;
    let index = indexAt(image, rank);
    var alive = rank < candidates;
    #if MASKS
    let stride = ceilDiv(params.boxes, CHUNK) * CHUNK;
    let row = image * stride / CHUNK * stride + rank;
    var hits = vec4u();
    for (var other = 0u; other < chunk; other++) { hits |= masks[row + other * stride] & keptSets[other]; }
    alive &= all(hits == vec4u());
    let own = masks[row + chunk * stride];
    #else
    stage(image, index, thread);
    let box = chunkBoxes[thread];
    let group = chunkGroups[thread];
    for (var other = output; alive && other < output + kept; other++) {
      alive = !(overlap(box, keptBoxes[other]) && group == groupOf(image, indices[other]));
    }
    workgroupBarrier();
    let own = rivalsOf(box, group, select(0, thread, alive));
    #end
    // A box that is out already is its own rival.
    rivals[thread] = select(only(thread), own, alive);
    workgroupBarrier();

    if (thread == 0) {
      var chosen = vec4u();
      for (var member = 0u; member < CHUNK; member++) {
        let joined = chosen | only(member);
        chosen = select(chosen, joined, all((rivals[member] & joined) == vec4u()));
      }
      survivors = chosen;
      #if MASKS
      keptSets[chunk] = chosen;
      #end
    }
    let chosen = workgroupUniformLoad(&survivors);
    let place = kept + sizeOf(chosen & before(thread));
    if (any((chosen & only(thread)) != vec4u()) && place < params.maxOutputs) {
      indices[output + place] = index;
      #if !MASKS
      keptBoxes[output + place] = box;
      #end
    }
    kept = min(kept + sizeOf(chosen), params.maxOutputs);
    storageBarrier();
  }

  for (var place = kept + thread; place < params.maxOutputs; place += CHUNK) { indices[output + place] = 0xffffffff; }
  if (thread == 0) { count[image] = kept; }
}

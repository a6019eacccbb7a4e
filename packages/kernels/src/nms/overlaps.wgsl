// Compares every chunk with each one up to itself, all over the GPU, which leaves the sweep only bits to test.
#include "chunk.wgsl"

@group(0) @binding(4) var<storage, read_write> masks: array<vec4u>;

@compute @workgroup_size(CHUNK)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let chunks = ceilDiv(params.boxes, CHUNK);
  let pair = groupIndex(grid);
  let own = pair % chunks;
  let other = pair / chunks % chunks;
  let image = pair / chunks / chunks;
  if (image >= params.batch || other > own || own * CHUNK >= candidateCount(image)) { return; }

  stage(image, indexAt(image, other * CHUNK + thread), thread);
  workgroupBarrier();
  let index = indexAt(image, own * CHUNK + thread);
  let members = select(CHUNK, thread, other == own);
  masks[pair * CHUNK + thread] = rivalsOf(boxes[image * params.boxes + index], groupOf(image, index), members);
}

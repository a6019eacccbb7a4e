// Expands stored numbers to f32, or truncates f32 to i32. A thread takes one word. None of it needs shader-f16.
#include "../common/grid.wgsl"
#option FROM = "f16"
#let COUNT = FROM === 'q8' ? 4 : FROM.endsWith('16') ? 2 : 1

struct Params {
  size: u32,
  columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<u32>;
@group(0) @binding(2) var<storage> scales: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<u32>;

// By hand, as unpack2x16float may flush subnormals, and small weights often are.
fn fromHalf(half: u32) -> u32 {
  let magnitude = half & 0x7fff;
  let normal = (magnitude << 13) + select(0x38000000u, 0x70000000u, magnitude >= 0x7c00);
  let subnormal = bitcast<u32>(f32(magnitude) / 16777216.0);
  return ((half & 0x8000) << 16) | select(normal, subnormal, magnitude < 0x400);
}

fn converted(word: u32, part: u32, index: u32) -> u32 {
  #if FROM === 'f16'
  return fromHalf(word >> (16 * part));
  #end
  #if FROM === 'bf16'
  return (word >> (16 * part)) << 16;
  #end
  #if FROM === 'q8'
  return bitcast<u32>(f32(bitcast<i32>(word << (24 - 8 * part)) >> 24) * scales[index / params.columns]);
  #end
  #if FROM === 'i32'
  return bitcast<u32>(f32(bitcast<i32>(word)));
  #end
  #if FROM === 'f32'
  return bitcast<u32>(i32(bitcast<f32>(word)));
  #end
}

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let first = (groupIndex(grid) * 256 + thread) * ${COUNT};
  if (first >= params.size) { return; }
  let word = x[first / ${COUNT}];
  #for part in COUNT
  if (first + ${part} < params.size) { out[first + ${part}] = converted(word, ${part}, first + ${part}); }
  #end
}

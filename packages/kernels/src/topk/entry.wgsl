// What is sorted: a key that orders as its score does, then the score's index. No two entries are equal.
// A run is a header, which holds its length, then room for `capacity` entries, best first.
#include "../common/grid.wgsl"

alias Entry = vec2u;

// No score has this key.
const ABSENT = Entry();

// NaN is the largest, as in PyTorch, and the two zeros are equal.
fn entryOf(score: f32, index: u32) -> Entry {
  let bits = bitcast<u32>(score);
  let magnitude = bits & 0x7fffffff;
  let key = select(0x80000000 + magnitude, 0x80000000 - magnitude, bits != magnitude);
  return Entry(select(key, 0xffffffff, magnitude > 0x7f800000), index);
}

fn precedes(a: Entry, b: Entry) -> bool {
  return (a.x > b.x) | ((a.x == b.x) & (a.y < b.y));
}

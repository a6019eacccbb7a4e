// A row is one head of one new token. The cache already holds the new tokens' keys and values, from `past` on.
#option HEAD_SIZE = 64
#option MASK = false
#let PACKS = HEAD_SIZE / WIDTH

struct Params {
  rows: u32,
  heads: u32,
  tokens: u32,
  past: u32,
  capacity: u32,
  splits: u32,
  scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> qkv: array<${Pack}>;
@group(0) @binding(2) var<storage> cache: array<${Pack}>;
@group(0) @binding(3) var<storage> keyMask: array<u32>;

const PACKS = ${PACKS}u;

// Positions count packs.
struct Row {
  query: u32,
  firstKey: u32,
  firstValue: u32,
  stride: u32,
  keys: u32,
  mask: u32,
}

fn rowAt(index: u32) -> Row {
  let width = params.heads * PACKS;
  let head = index % params.heads * PACKS;
  let token = index / params.heads;
  let sequence = token / params.tokens;
  let firstKey = sequence * params.capacity * 2 * width + head;
  let keys = params.past + token % params.tokens + 1;
  return Row(token * 3 * width + head, firstKey, firstKey + width, 2 * width, keys, sequence * (params.past + params.tokens));
}

// The shift drops the sign, so that a mask may be i32 or f32.
fn isPresent(row: Row, key: u32) -> bool {
  return ${MASK ? '(keyMask[row.mask + key] << 1) != 0' : 'true'};
}

// q is [batch, queries, heads × HEAD_SIZE], and k and v [batch, keys, heads × HEAD_SIZE]: the layout that the
// projections write, so nothing is transposed. A head's vector is held as QUADS vec4s, padded with zeros.
// With FUSED, q holds all three, side by side in each token's row.
// With SPLIT_HEADS, four neighbouring threads take every fourth quad each: a quarter of the registers, four times the threads.
#option SPLIT_HEADS = false
#option SHARE_KEYS = false
#if SPLIT_HEADS || SHARE_KEYS
enable subgroups;
#end
#include "../common/grid.wgsl"
#include "../common/random.wgsl"
#option HEAD_SIZE = 64
#option THREADS = 64
#option MASK = false
#option CAUSAL = false
#option DROPOUT = false
#option FUSED = false
#option UNROLL = true
#let PARTS = SPLIT_HEADS ? 4 : 1
#let OWNERS = THREADS / PARTS
#let QUADS = Math.ceil(HEAD_SIZE / 4 / PARTS)
#let Stored = HEAD_SIZE % 4 === 0 ? 'vec4f' : 'f32'
#let LENGTH = HEAD_SIZE % 4 === 0 ? HEAD_SIZE / 4 : HEAD_SIZE

alias Vector = array<vec4f, ${QUADS}>;

struct Params {
  batch: u32,
  heads: u32,
  queries: u32,
  keys: u32,
  // How many matrices of the batch in a row share one mask.
  maskRepeat: u32,
  scale: f32,
  dropout: f32,
  seed: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> q: array<${Stored}>;
@group(0) @binding(2) var<storage> k: array<${Stored}>;
@group(0) @binding(3) var<storage> v: array<${Stored}>;
@group(0) @binding(4) var<storage> keyMask: array<u32>;

// A workgroup's head, and the first of the queries or keys that it owns.
struct Work {
  matrix: u32,
  head: u32,
  first: u32,
}

// Which of a head's PARTS this thread takes.
var<private> part: u32;

// Says which of the workgroup's OWNERS queries or keys is this thread's.
fn join(thread: u32) -> u32 {
  part = thread % ${PARTS};
  return thread / ${PARTS};
}

fn sumOfParts(own: vec4f) -> vec4f {
  #if SPLIT_HEADS
  let pair = own + quadSwapX(own);
  return pair + quadSwapY(pair);
  #else
  return own;
  #end
}

fn workOf(grid: Grid, length: u32, perGroup: u32) -> Work {
  let groups = ceilDiv(length, perGroup);
  let head = groupIndex(grid) / groups;
  return Work(head / params.heads, head % params.heads, groupIndex(grid) % groups * perGroup);
}

// Where a head's vector starts: x in a result or a gradient, y in q, k and v. Past the end they repeat the last one.
fn startOf(work: Work, token: u32, tokens: u32) -> vec2u {
  let row = work.matrix * tokens + min(token, tokens - 1);
  return (row * params.heads * vec2u(1, ${FUSED ? 3 : 1}) + work.head) * ${LENGTH};
}

fn queryStart(work: Work, query: u32) -> vec2u { return startOf(work, query, params.queries); }
fn keyStart(work: Work, key: u32) -> vec2u { return startOf(work, key, params.keys); }

// The query's row in the [batch, heads, queries, keys] matrix of probabilities, which is never stored.
fn scoreRow(work: Work, query: u32) -> u32 {
  return (work.matrix * params.heads + work.head) * params.queries + query;
}

fn isPresent(work: Work, key: u32) -> bool {
  #if MASK
  // Without the sign bit, zero reads the same as an i32 and as an f32.
  let flag = keyMask[work.matrix / params.maskRepeat * params.keys + min(key, params.keys - 1)] & 0x7fffffff;
  return (key < params.keys) & (flag != 0);
  #else
  return key < params.keys;
  #end
}

fn keptShares(row: u32, keys: vec4u) -> vec4f {
  return ${DROPOUT ? 'dropoutFactors(row * params.keys + keys, params.seed, params.dropout)' : 'vec4f(1)'};
}

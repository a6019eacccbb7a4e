// Picks one column of each row: the largest, or with DRAW, the largest after Gumbel noise, which is a draw from the
// softmax. Top-k and top-p need no sort: each is a lower bound on the logits, found two bits at a time.
#include "../common/rows.wgsl"
#include "../common/random.wgsl"
#option DRAW = false

struct Params {
  rows: u32,
  packs: u32,
  topK: u32,
  seed: u32,
  step: u32,
  temperature: f32,
  topP: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<u32>;

// Integers in the order of the floats. As in PyTorch, the zeros are equal and NaN is the largest.
fn rankOf(value: f32) -> u32 {
  let bits = bitcast<u32>(value);
  let magnitude = bits & 0x7fffffff;
  return select(select(0x80000000 + magnitude, 0x80000000 - magnitude, bits != magnitude), 0xffffffff, magnitude > 0x7f800000);
}

// A candidate is a rank and a column. The first column wins a tie.
fn better(a: vec2u, b: vec2u) -> vec2u {
  return select(b, a, a.x > b.x || (a.x == b.x && a.y < b.y));
}

#if LANES === 1
fn rowBest(own: vec2u, lane: u32) -> vec2u { return own; }
#else
var<workgroup> candidates: array<vec2u, LANES>;

// Lane 0 gets the result.
fn rowBest(own: vec2u, lane: u32) -> vec2u {
  candidates[lane] = own;
  for (var half = LANES / 2; half > 0; half /= 2) {
    workgroupBarrier();
    if (lane < half) { candidates[lane] = better(candidates[lane], candidates[lane + half]); }
  }
  return candidates[lane];
}
#end

#if DRAW
// The highest rank that keeps enough of the logits at or above `lowest`: topK of them, or topP of their probability.
#for name in ['boundOfTopK', 'boundOfTopP']
fn ${name}(start: u32, lane: u32, lowest: u32, highest: f32) -> u32 {
  var bound = 0u;
  for (var shift = 30; shift >= 0; shift -= 2) {
    let trials = vec4u(0, bound + (vec3u(1, 2, 3) << vec3u(u32(shift))));
    var part = vec4f();
    for (var i = lane; i < params.packs; i += LANES) {
      let logit = x[start + i];
      let rank = rankOf(logit);
      let weight = ${name === 'boundOfTopK' ? '1.0' : 'exp(max((logit - highest) / params.temperature, -100))'};
      part += select(vec4f(), vec4f(weight), vec4u(rank) >= max(trials, vec4u(lowest)));
    }
    let kept = rowSum(part, lane);
    let needed = ${name === 'boundOfTopK' ? 'f32(params.topK)' : 'max(params.topP * kept.x, 0.5)'};
    bound += dot(vec3u(kept.yzw >= vec3f(needed)), vec3u(1)) << u32(shift);
  }
  return bound;
}
#end

fn gumbelNoise(position: u32) -> f32 {
  let bits = scramble(scramble(scramble(vec4u(position)) + params.seed) + params.step).x;
  let u = (f32(bits) + 0.5) / 4294967296.0;
  // The winners have a small u, where a GPU's log(1 - u) has few right digits, or none.
  let exponential = select(-log(max(1 - u, 1e-9)), u * (1 + u * (0.5 + u * (1.0 / 3 + u / 4))), u < 0.03125);
  return -log(exponential);
}
#end

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = rowIndex(grid, thread);
  if (row >= params.rows) { return; }
  let lane = thread % LANES;
  let start = row * params.packs;

  #if DRAW
  var highest = LOWEST;
  for (var i = lane; i < params.packs; i += LANES) { highest = max(highest, x[start + i]); }
  highest = rowMax(vec4f(highest), lane).x;
  var lowest = 0u;
  if (params.topK < params.packs) { lowest = boundOfTopK(start, lane, lowest, highest); }
  if (params.topP < 1) { lowest = boundOfTopP(start, lane, lowest, highest); }
  #end

  var best = vec2u();
  for (var i = lane; i < params.packs; i += LANES) {
    let logit = x[start + i];
    #if DRAW
    if (rankOf(logit) < lowest) { continue; }
    best = better(best, vec2u(rankOf((logit - highest) / params.temperature + gumbelNoise(start + i)), i));
    #else
    best = better(best, vec2u(rankOf(logit), i));
    #end
  }
  best = rowBest(best, lane);
  if (lane == 0) { out[row] = best.y; }
}

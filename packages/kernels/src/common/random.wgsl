// Counter-based randomness: a mask depends on the seed and the position alone, so backward passes redraw it.

// The 32-bit finaliser of MurmurHash3.
fn scramble(input: vec4u) -> vec4u {
  var h = (input ^ (input >> vec4u(16))) * 0x85ebca6b;
  h = (h ^ (h >> vec4u(13))) * 0xc2b2ae35;
  return h ^ (h >> vec4u(16));
}

// 0 with probability p, else 1 / (1 - p).
fn dropoutFactors(positions: vec4u, seed: u32, p: f32) -> vec4f {
  let draws = vec4f(scramble(scramble(positions) + seed) >> vec4u(8)) / 16777216.0;
  return select(vec4f(), vec4f(1 / max(1 - p, 1e-30)), draws >= vec4f(p));
}

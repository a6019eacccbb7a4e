// A row's maximum, and its sum of exp(x - maximum). They stay apart: log-sum-exp in one float loses the
// small differences between very large logits.
fn softmaxStatistics(start: u32, lane: u32) -> vec2f {
  var highest = Pack(LOWEST);
  for (var i = lane; i < params.packs; i += LANES) { highest = max(highest, x[start + i]); }
  let maximum = maxOfRow(highest, lane);

  var sum = Pack();
  for (var i = lane; i < params.packs; i += LANES) { sum += expOfGap(x[start + i] - maximum); }
  return vec2f(maximum, sumOfRow(sum, lane));
}

// Exactly 0 for a masked logit, whatever the driver's exp makes of minus infinity.
fn expOfGap(gap: Pack) -> Pack {
  return select(exp(gap), Pack(), gap < Pack(-87));
}

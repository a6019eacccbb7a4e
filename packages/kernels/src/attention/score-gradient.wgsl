// For one query and one key that it sees: the probability that weighed the value, and the gradient of q · k.
// saved holds the query's highest score, one over its sum of exponentials, and out · gradOut.
fn scoreGradient(product: vec4f, gradWeight: vec4f, saved: vec4f, row: u32, key: u32) -> vec2f {
  let dots = sumOfParts(vec4f(dot(product, vec4f(params.scale)), dot(gradWeight, vec4f(1)), 0, 0));
  let probability = exp(min(dots.x - saved.x, 0)) * saved.y;
  let kept = keptShares(row, vec4u(key)).x;
  return probability * vec2f(kept, (dots.y * kept - saved.z) * params.scale);
}

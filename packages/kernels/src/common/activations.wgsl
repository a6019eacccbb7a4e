// Arguments are limited where a result has long since saturated: some drivers' tanh and exp overflow into NaN.

// Unlike clamp, this lets NaN through.
fn limited(x: vec4f, bound: f32) -> vec4f {
  return select(x, sign(x) * bound, abs(x) > vec4f(bound));
}

fn op_identity(x: vec4f) -> vec4f { return x; }

fn op_relu(x: vec4f) -> vec4f { return select(x, vec4f(), x < vec4f()); }

fn op_tanh(x: vec4f) -> vec4f {
  // Near zero the builtin has only absolute accuracy, so a series takes over.
  let square = x * x;
  let series = x * (1 + square * (-1.0 / 3 + square * (2.0 / 15 - square * (17.0 / 315))));
  return select(tanh(limited(x, 10)), series, square < vec4f(0.02));
}

fn op_sigmoid(x: vec4f) -> vec4f {
  return select(1 / (1 + exp(-limited(x, 87))), vec4f(), x < vec4f(-87));
}

fn op_silu(x: vec4f) -> vec4f { return x * op_sigmoid(x); }

fn bell(x: vec4f) -> vec4f {
  return select(exp(-0.5 * x * x), vec4f(), abs(x) > vec4f(13));
}

// The standard normal distribution function, from Abramowitz and Stegun 26.2.17: within 7.5e-8.
fn normalCdf(x: vec4f) -> vec4f {
  let t = 1 / (1 + 0.2316419 * abs(x));
  let series = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  let tail = 0.39894228 * bell(x) * series;
  return select(1 - tail, tail, x < vec4f());
}

fn op_gelu(x: vec4f) -> vec4f { return x * normalCdf(x); }

// (1 + tanh(u)) / 2 is sigmoid(2u).
fn tanhGate(x: vec4f) -> vec4f {
  let near = limited(x, 20);
  return op_sigmoid(1.5957691216 * near * (1 + 0.044715 * near * near));
}

fn op_gelu_tanh(x: vec4f) -> vec4f { return x * tanhGate(x); }

fn op_gelu_sigmoid(x: vec4f) -> vec4f {
  return x * op_sigmoid(1.702 * x);
}

// op_NAME_backward(x, grad) is grad times the slope of op_NAME at x.
#include "../common/activations.wgsl"

fn op_neg(x: vec4f) -> vec4f { return -x; }
fn op_abs(x: vec4f) -> vec4f { return abs(x); }
fn op_exp(x: vec4f) -> vec4f { return exp(x); }
fn op_log(x: vec4f) -> vec4f { return log(x); }
fn op_sqrt(x: vec4f) -> vec4f { return sqrt(x); }

fn op_add(x: vec4f, y: vec4f) -> vec4f { return x + y; }
fn op_sub(x: vec4f, y: vec4f) -> vec4f { return x - y; }
fn op_mul(x: vec4f, y: vec4f) -> vec4f { return x * y; }
fn op_div(x: vec4f, y: vec4f) -> vec4f { return x / y; }
fn op_maximum(x: vec4f, y: vec4f) -> vec4f { return select(max(x, y), x + y, isNan(x) | isNan(y)); }
fn op_minimum(x: vec4f, y: vec4f) -> vec4f { return select(min(x, y), x + y, isNan(x) | isNan(y)); }
fn op_equal(x: vec4f, y: vec4f) -> vec4f { return vec4f(x == y); }

fn op_neg_backward(x: vec4f, grad: vec4f) -> vec4f { return -grad; }
fn op_abs_backward(x: vec4f, grad: vec4f) -> vec4f { return grad * sign(x); }
fn op_exp_backward(x: vec4f, grad: vec4f) -> vec4f { return grad * exp(x); }
fn op_log_backward(x: vec4f, grad: vec4f) -> vec4f { return grad / x; }
fn op_sqrt_backward(x: vec4f, grad: vec4f) -> vec4f { return select(0.5 * grad / sqrt(x), vec4f(), grad == vec4f()); }
fn op_relu_backward(x: vec4f, grad: vec4f) -> vec4f { return select(vec4f(), grad, x > vec4f()); }

// sin(x + halfTurns × π). WGSL's own may be off by 2⁻¹¹, so this is Taylor's series about the nearest zero.
fn shiftedSine(x: vec4f, halfTurns: f32) -> vec4f {
  let zero = round(x * 0.31830989 + halfTurns);
  let r = x - (zero - halfTurns) * 3.140625 - (zero - halfTurns) * 9.6765359e-4;
  let s = r * r;
  let sine = r * (1 - s / 6 * (1 - s / 20 * (1 - s / 42 * (1 - s / 72 * (1 - s / 110)))));
  return sine * (1 - 4 * fract(zero / 2));
}

fn op_sin(x: vec4f) -> vec4f { return shiftedSine(x, 0); }
fn op_sin_backward(x: vec4f, grad: vec4f) -> vec4f { return grad * shiftedSine(x, 0.5); }

fn op_tanh_backward(x: vec4f, grad: vec4f) -> vec4f {
  let y = op_tanh(x);
  return grad * (1 - y * y);
}

fn op_sigmoid_backward(x: vec4f, grad: vec4f) -> vec4f {
  let y = op_sigmoid(-abs(x));
  return grad * y * (1 - y);
}

fn op_silu_backward(x: vec4f, grad: vec4f) -> vec4f {
  let gate = op_sigmoid(x);
  return grad * gate * (1 + x * (1 - gate));
}

fn op_gelu_sigmoid_backward(x: vec4f, grad: vec4f) -> vec4f {
  return op_silu_backward(1.702 * x, grad);
}

fn op_gelu_backward(x: vec4f, grad: vec4f) -> vec4f {
  return grad * (normalCdf(x) + 0.39894228 * x * bell(x));
}

fn op_gelu_tanh_backward(x: vec4f, grad: vec4f) -> vec4f {
  let near = limited(x, 20);
  let gate = tanhGate(near);
  return grad * gate * (1 + near * (1 - gate) * 1.5957691216 * (1 + 0.134145 * near * near));
}

// The share of the gradient of maximum(x, y) that goes to x: half at a tie.
fn op_maximum_backward(x: vec4f, y: vec4f, grad: vec4f) -> vec4f {
  return grad * (vec4f(x > y) + 0.5 * vec4f(x == y));
}

// The gradient of x / y with respect to y.
fn op_div_backward(x: vec4f, y: vec4f, grad: vec4f) -> vec4f { return -grad * (x / y) / y; }

// Binary cross-entropy of the logit x against the probability y, in a form that cannot overflow.
fn op_bce(x: vec4f, y: vec4f) -> vec4f {
  let small = exp(-abs(limited(x, 87)));
  let log1p = select(log(1 + small), small * (1 - small * (0.5 - small / 3)), small < vec4f(0.01));
  return op_relu(x) - x * y + log1p;
}

fn op_bce_backward(x: vec4f, y: vec4f, grad: vec4f) -> vec4f { return grad * (op_sigmoid(x) - y); }

#include "loops/panel.wgsl"
#include "operands.wgsl"

fn stepsOfA(k: u32) -> u32 { return k; }

fn quadOfA(rows: vec4u, k: u32) -> vec4f {
  let quad = stored_a(rows, params.k, k)[0];
  return ${RAGGED_K ? 'select(vec4f(), quad, k + vec4u(0, 1, 2, 3) < vec4u(params.k))' : 'quad'};
}

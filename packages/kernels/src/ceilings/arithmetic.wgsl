// Multiply-adds and nothing else. Each chain squares itself, so no two steps can be merged, and every lane of every
// chain starts from memory and reaches the result, so none can be dropped.
#include "../common/grid.wgsl"
#option CHAINS = 4
#option UNROLL = 16

struct Params {
  rounds: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> seeds: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(128)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  #for c in CHAINS
  var x${c} = seeds[thread * ${CHAINS} + ${c}];
  #end
  for (var round = 0u; round < params.rounds; round++) {
    #for _step in UNROLL
    #for c in CHAINS
    x${c} = fma(x${c}, x${c}, x${c});
    #end
    #end
  }
  var total = vec4f();
  #for c in CHAINS
  total += x${c};
  #end
  out[groupIndex(grid) * 128 + thread] = dot(total, vec4f(1));
}

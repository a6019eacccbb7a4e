// out = OPERATION(a, b, c), broadcast. INPUTS has a letter for each argument: p for an array read by the pack,
// r for an array whose one value repeats across the pack, s for params.scalar.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "../common/strided.wgsl"
#include "operations.wgsl"
#option OPERATION = "add"
#option INPUTS = "pp"

struct Params {
  packs: u32,
  scalar: f32,
  axes: array<vec4u, 8>,
}

@group(0) @binding(0) var<uniform> params: Params;
#for i in 3
@group(0) @binding(${i + 1}) var<storage> ${'abc'[i]}: array<${INPUTS[i] === 'p' ? Pack : 'f32'}>;
#end
@group(0) @binding(4) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(256)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 256 + thread;
  if (index >= params.packs) { return; }
  let at = offsetsOf(index);
  out[index] = packOf(op_${OPERATION}(
    #for i in INPUTS.length
    #if INPUTS[i] === 's'
    vec4f(params.scalar),
    #else
    vec4f(${'abc'[i]}[at[${i}] / ${INPUTS[i] === 'p' ? WIDTH : 1}]),
    #end
    #end
  ));
}

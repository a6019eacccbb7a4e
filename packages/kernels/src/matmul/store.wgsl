// Writes out = activation(product + bias) + residual.
#include "../common/grid.wgsl"
#include "../common/pack.wgsl"
#include "../common/activations.wgsl"
#option BIAS = false
#option ACTIVATION = "identity"
#option RESIDUAL = false
#option KEEP_PREACTIVATION = false

@group(0) @binding(3) var<storage> bias: array<${Pack}>;
@group(0) @binding(4) var<storage> residual: array<${Pack}>;
@group(0) @binding(5) var<storage, read_write> preactivation: array<${Pack}>;
@group(0) @binding(6) var<storage, read_write> out: array<${Pack}>;

alias Terms = Pack;

fn termsOf(column: u32) -> Terms { return ${BIAS ? `bias[column / ${WIDTH}]` : 'Pack()'}; }

fn finish(index: u32, terms: Terms, product: Pack) -> Pack {
  var value = product${BIAS ? ' + terms' : ''};
  #if KEEP_PREACTIVATION
  preactivation[index] = value;
  #end
  value = packOf(op_${ACTIVATION}(vec4f(value)));
  #if RESIDUAL
  value += residual[index];
  #end
  return value;
}

// Writes out = activation(product · scale + bias + residual). ReLU is a parameter, which halves a network's pipelines.
#include "../common/activations.wgsl"
#option SCALE = false
#option BIAS = false
#option RESIDUAL = false
#option ACTIVATION = "identity"

@group(0) @binding(3) var<storage> bias: array<${Pack}>;
@group(0) @binding(4) var<storage> residual: array<${Pack}>;
@group(0) @binding(5) var<storage> scale: array<${Pack}>;
@group(0) @binding(6) var<storage, read_write> out: array<${Pack}>;

struct Terms {
  scale: Pack,
  bias: Pack,
}

fn termsOf(column: u32) -> Terms {
  let pack = column / ${WIDTH};
  return Terms(${SCALE ? 'scale[pack]' : 'Pack(1)'}, ${BIAS ? 'bias[pack]' : 'Pack()'});
}

fn finish(index: u32, terms: Terms, product: Pack) -> Pack {
  var value = product * terms.scale + terms.bias;
  #if RESIDUAL
  value += residual[index];
  #end
  let quad = vec4f(value);
  return packOf(select(op_${ACTIVATION}(quad), op_relu(quad), params.relu == 1));
}

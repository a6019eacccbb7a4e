// A pack is the unit of loading: four floats where lengths allow it, else one.
#option WIDTH = 4
#let Pack = WIDTH === 4 ? 'vec4f' : 'f32'

alias Pack = ${Pack};

#if WIDTH === 4
fn packSum(p: Pack) -> f32 { return (p.x + p.y) + (p.z + p.w); }
fn packMax(p: Pack) -> f32 { return max(max(p.x, p.y), max(p.z, p.w)); }
fn packOf(quad: vec4f) -> Pack { return quad; }
#else
fn packSum(p: Pack) -> f32 { return p; }
fn packMax(p: Pack) -> f32 { return p; }
fn packOf(quad: vec4f) -> Pack { return quad.x; }
#end

// The positions of the elements of pack i, for packOf.
fn packIndices(i: u32) -> vec4u { return i * ${WIDTH} + vec4u(0, 1, 2, 3); }

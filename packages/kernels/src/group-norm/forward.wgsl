#include "../layer-norm/passes/forward.wgsl"
#include "layout.wgsl"

struct Params {
  rows: u32,
  packs: u32,
  groups: u32,
  groupPacks: u32,
  eps: f32,
}

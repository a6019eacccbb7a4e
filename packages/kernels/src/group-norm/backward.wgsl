#include "../layer-norm/passes/backward.wgsl"
#include "layout.wgsl"

struct Params {
  rows: u32,
  packs: u32,
  groups: u32,
  groupPacks: u32,
}

#include "passes/forward.wgsl"
#include "layout.wgsl"

struct Params {
  rows: u32,
  packs: u32,
  eps: f32,
}

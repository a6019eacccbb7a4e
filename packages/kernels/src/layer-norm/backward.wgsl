#include "passes/backward.wgsl"
#include "layout.wgsl"

struct Params {
  rows: u32,
  packs: u32,
}

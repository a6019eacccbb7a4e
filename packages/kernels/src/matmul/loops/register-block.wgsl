// For software adapters, where a thread is a SIMD lane, barriers are dear and a load costs as much as dozens of
// multiplications. Each thread keeps DOWN × ACROSS 4×4 blocks of the product, and all threads work on the same rows.
#option COLUMN_DOTS = false
#option SHARE_A = false
#if SHARE_A
enable subgroups;
#end
#option THREADS = 16
#option DOWN = 8
#option ACROSS = 2
#option ONE_ROW = false

@compute @workgroup_size(${THREADS})
fn main(
  grid: Grid,
  @builtin(local_invocation_index) thread: u32,
  #if SHARE_A
  @builtin(subgroup_invocation_id) lane: u32,
  #end
) {
  let tile = tileOf(groupIndex(grid), ${4 * DOWN}, ${4 * ACROSS * THREADS});
  if (tile.matrix >= params.batch) { return; }
  let column = tile.column + ${4 * ACROSS} * thread;
  #for j in ACROSS
  let columns${j} = columnsOfB(tile.matrix, column + ${4 * j});
  #end
  #if COLUMN_DOTS
#include "column-dots.wgsl"
  #else
#include "block-products.wgsl"
  #end
}

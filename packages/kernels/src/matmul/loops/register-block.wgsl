// For software adapters, where a thread is a SIMD lane, barriers are dear and a load costs as much as a hundred
// multiplications. Each thread keeps DOWN × ACROSS 4×4 blocks of the product, and all threads work on the same rows.
// A round of the loop takes STEPS blocks along k, as carrying the sums from round to round has a cost of its own.
// With SHARE_A, four threads load four different blocks of A and swap them, so each meets them in its own order.
#option SHARE_A = false
#if SHARE_A
enable subgroups;
#end
#option THREADS = 16
#option DOWN = 8
#option ACROSS = 2
#option ONE_ROW = false
#option STEPS = 1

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
  let turn = ${SHARE_A ? 'lane % 4' : '0u'};
  let column = tile.column + ${4 * ACROSS} * thread;
  #for i in DOWN
  #if !SHARE_A || i % 4 === 0
  let rows${i} = rowsOfA(tile.matrix, tile.row + 4 * (${i} ^ turn));
  #end
  #end
  #for j in ACROSS
  let columns${j} = columnsOfB(tile.matrix, column + ${4 * j});
  #end

  #for block in DOWN * ACROSS
  var sum${block} = mat4x4f();
  #end
  for (var k = 0u; k < params.k; k += ${4 * STEPS}) {
    #for s in STEPS
    #for j in ACROSS
    let right${s}_${j} = blockB(k + ${4 * s}, columns${j});
    #end
    #end
    #for i in DOWN
    #for s in STEPS
    #if SHARE_A && i % 4 > 0
    let left${s}_${i} = mat4x4f(
      #for r in 4
      quadSwap${['X', 'Y', 'Diagonal'][(i % 4) - 1]}(left${s}_${i - (i % 4)}[${r}]),
      #end
    );
    #else
    let left${s}_${i} = blockA(rows${i}, k + ${4 * s});
    #end
    #end
    #for r in (ONE_ROW ? 1 : 4)
    #for j in ACROSS
    #if STEPS === 1
    sum${i * ACROSS + j}[${r}] += right0_${j} * left0_${i}[${r}];
    #else
    // The same product as dot products, which spills fewer registers in a large block.
    sum${i * ACROSS + j}[${r}] +=
      #for s in STEPS
      ${s ? '+ ' : ''}left${s}_${i}[${r}] * transpose(right${s}_${j})
      #end
    ;
    #end
    #end
    #end
    #end
  }

  // One copy of the store keeps compilation short, and a switch keeps the sums out of indexed memory.
  for (var block = 0u; block < ${DOWN * ACROSS}; block++) {
    var sum = sum0;
    switch block {
      #for i in DOWN * ACROSS - 1
      case ${i + 1}: { sum = sum${i + 1}; }
      #end
      default: {}
    }
    storeBlock(tile.matrix, tile.row + 4 * ((block / ${ACROSS}) ^ turn), column + block % ${ACROSS} * 4, sum);
  }
}

// Experimental: the GPU's matrix units, which multiply f16 and add in f32. Each operand is staged as a high and a
// low half, and three products keep nearly f32's accuracy, but only f16's range. Four subgroups take 16 rows each
// of a 64×32 tile. Fragments move through workgroup memory alone, as one that overruns a buffer is not zero-filled.
enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
#include "operands.wgsl"
#option FRAGMENT = 8
#option SUBGROUP = 32
#let DOWN = 16 / FRAGMENT
#let ACROSS = 32 / FRAGMENT

const FRAGMENT = ${FRAGMENT}u;
const THREADS = ${4 * SUBGROUP}u;
const LOW_A = 64 * 16u;
const LOW_B = 16 * 32u;

alias Left = subgroup_matrix_left<f16, FRAGMENT, FRAGMENT>;
alias Right = subgroup_matrix_right<f16, FRAGMENT, FRAGMENT>;
alias Sum = subgroup_matrix_result<f32, FRAGMENT, FRAGMENT>;

var<workgroup> tileA: array<f16, 2 * LOW_A>;
var<workgroup> tileB: array<f16, 2 * LOW_B>;
var<workgroup> tileOut: array<f32, 64 * 32>;

#for { name, width } in [{ name: 'A', width: 16 }, { name: 'B', width: 32 }]
fn stage${name}(row: u32, column: u32, block: mat4x4f) {
  #for r in 4
  // Masking the bits, unlike a round trip through f16, cannot be optimised away.
  let high${r} = bitcast<vec4f>(bitcast<vec4u>(block[${r}]) & vec4u(0xffffe000));
  #for c in 4
  tile${name}[(row + ${r}) * ${width} + column + ${c}] = f16(high${r}[${c}]);
  tile${name}[(row + ${r}) * ${width} + column + ${c} + LOW_${name}] = f16(block[${r}][${c}] - high${r}[${c}]);
  #end
  #end
}
#end

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32, @builtin(subgroup_id) subgroup: u32) {
  let tile = tileOf(groupIndex(grid), 64, 32);
  if (tile.matrix >= params.batch) { return; }

  #for i in DOWN * ACROSS
  var sum${i} = Sum();
  #end
  for (var k = 0u; k < params.k; k += 16) {
    for (var i = thread; i < 64; i += THREADS) {
      stageA(i / 4 * 4, i % 4 * 4, blockA(rowsOfA(tile.matrix, tile.row + i / 4 * 4), k + i % 4 * 4));
    }
    for (var i = thread; i < 32; i += THREADS) {
      stageB(i / 8 * 4, i % 8 * 4, blockB(k + i / 8 * 4, columnsOfB(tile.matrix, tile.column + i % 8 * 4)));
    }
    workgroupBarrier();
    // For each step along k: low × high, high × low, high × high.
    for (var term = 0u; term < 3 * 16 / FRAGMENT; term++) {
      let step = term / 3 * FRAGMENT;
      let startA = select(0, LOW_A, term % 3 == 0) + 16 * 16 * subgroup + step;
      let startB = select(0, LOW_B, term % 3 == 1) + 32 * step;
      #for j in ACROSS
      let right${j} = subgroupMatrixLoad<Right, row_major>(&tileB, startB + ${j} * FRAGMENT, 32);
      #end
      #for i in DOWN
      let left${i} = subgroupMatrixLoad<Left, row_major>(&tileA, startA + ${16 * i} * FRAGMENT, 16);
      #for j in ACROSS
      sum${i * ACROSS + j} = subgroupMatrixMultiplyAccumulate(left${i}, right${j}, sum${i * ACROSS + j});
      #end
      #end
    }
    workgroupBarrier();
  }

  #for i in DOWN
  #for j in ACROSS
  subgroupMatrixStore<row_major>(&tileOut, (16 * subgroup + ${i} * FRAGMENT) * 32 + ${j} * FRAGMENT, sum${i * ACROSS + j}, 32);
  #end
  #end
  workgroupBarrier();
  for (var i = 4 * thread; i < 64 * 32; i += 4 * THREADS) {
    let quad = vec4f(tileOut[i], tileOut[i + 1], tileOut[i + 2], tileOut[i + 3]);
    storeQuad(tile.matrix, tile.row + i / 32, tile.column + i % 32, termsOfQuad(tile.column + i % 32), quad);
  }
}

// For SwiftShader, where a load costs as much as thirty multiplications unless its address is a constant. Each of four
// threads copies a panel of B, DEPTH steps of k by ACROSS quads of columns, to an array that it then reads at constant
// places. The rows of A go by one at a time, and their sums wait in `out` for the next panel. It also needs:
//   quadOfA(rowsOfA(matrix, row), stepsOfA(k))  A[row, k] to A[row, k + 3]
enable subgroups;
#option DEPTH = 128
#option ACROSS = 4
#let QUADS = DEPTH / 4

@compute @workgroup_size(4)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let height = ceilDiv(params.m, params.splits);
  let tile = tileOf(groupIndex(grid), height, ${16 * ACROSS});
  if (tile.matrix >= params.batch) { return; }
  let column = tile.column + ${4 * ACROSS} * thread;
  // Each thread loads a quarter of a row, and swaps for the rest, so it meets the quads in its own order.
  let turn = lane % 4;
  #for j in ACROSS
  let terms${j} = termsOfQuad(column + ${4 * j});
  #end

  var panel: array<vec4f, ${4 * ACROSS * QUADS}>;
  var k = 0u;
  loop {
    for (var j = 0u; j < ${ACROSS}; j++) {
      let columns = columnsOfB(tile.matrix, column + 4 * j);
      for (var quad = 0u; quad < ${QUADS}; quad++) {
        let block = transpose(blockB(k + 4 * (quad ^ turn), columns));
        #for c in 4
        panel[(4 * j + ${c}) * ${QUADS} + quad] = block[${c}];
        #end
      }
    }
    #for i in QUADS / 4
    let steps${i} = stepsOfA(k + ${16 * i} + 4 * turn);
    #end
    let last = k + ${DEPTH} >= params.k;

    for (var row = tile.row; row < min(tile.row + height, params.m); row++) {
      let rows = rowsOfA(tile.matrix, row);
      #for i in QUADS / 4
      let left${4 * i} = quadOfA(rows, steps${i});
      let left${4 * i + 1} = quadSwapX(left${4 * i});
      let left${4 * i + 2} = quadSwapY(left${4 * i});
      let left${4 * i + 3} = quadSwapDiagonal(left${4 * i});
      #end
      let start = ((tile.matrix * params.m + row) * params.n + column) / 4;
      #for j in ACROSS
      if (column + ${4 * j} < params.n) {
        // A load is a branch, and one before each column keeps the compiler from spilling `left` again at each use.
        #for c in 4
        var sum${c} = select(0, out[start + ${j}][${c}], k > 0);
        #for quad in QUADS
        sum${c} += dot(left${quad}, panel[${(4 * j + c) * QUADS + quad}]);
        #end
        #end
        let sums = vec4f(sum0, sum1, sum2, sum3);
        out[start + ${j}] = select(sums, finish(start + ${j}, terms${j}, sums), last);
      }
      #end
    }
    continuing {
      k += ${DEPTH};
      break if last;
    }
  }
}

// The body of register-block.wgsl for SwiftShader, whose compiler keeps almost nothing in registers.
// - It spills a value again at each use within a basic block. So the columns of B take turns, and each begins with a
//   read at an index that is no constant, which is a branch.
// - A round takes STEPS blocks along k, as updating a sum costs as much as several products.
// - The sums are an array: named ones compile more slowly, and it would run every case of a switch among them.
// - With SHARE_A, four threads load four different blocks of A and swap them, so each meets them in its own order.
#option STEPS = 1
#let ROWS = ONE_ROW ? 1 : 4 * DOWN

let turn = ${SHARE_A ? 'lane % 4' : '0u'};
#for i in DOWN
#if !SHARE_A || i % 4 === 0
let rows${i} = rowsOfA(tile.matrix, tile.row + 4 * (${i} + turn));
#end
#end

var sums: array<vec4f, ${ROWS * ACROSS}>;
let zero = params.splits - 1;
var k = 0u;
loop {
  #for i in DOWN
  #for s in STEPS
  #if !SHARE_A || i % 4 === 0
  let left${s}_${i} = blockA(rows${i}, k + ${4 * s});
  #else
  let left${s}_${i} = mat4x4f(
    #for r in 4
    quadSwap${['X', 'Y', 'Diagonal'][(i % 4) - 1]}(left${s}_${i - (i % 4)}[${r}]),
    #end
  );
  #end
  #end
  #end
  #for j in ACROSS
  #for s in STEPS
  let right${s}_${j} = transpose(blockB(k + ${4 * s}, columns${j}));
  #end
  #for c in 4
  #for r in ROWS
  sums[${j * ROWS + r}][${c}] =
    #for s in STEPS
    dot(left${s}_${r >> 2}[${r % 4}], right${s}_${j}[${c}]) +
    #end
    sums[${j * ROWS + r}${r === 0 && DOWN > 1 ? ' + zero' : ''}][${c}];
  #end
  #end
  #end
  continuing {
    k += ${4 * STEPS};
    break if k >= params.k;
  }
}

for (var j = 0u; j < ${ACROSS}; j++) {
  let terms = termsOfQuad(column + 4 * j);
  for (var r = 0u; r < ${ROWS}; r++) {
    storeQuad(tile.matrix, tile.row + (r ^ (4 * turn)), column + 4 * j, terms, sums[${ROWS} * j + r]);
  }
}

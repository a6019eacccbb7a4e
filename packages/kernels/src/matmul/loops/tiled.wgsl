// A workgroup stages 16 steps of k in workgroup memory; each of its SIDE × SIDE threads keeps BLOCKS 4×4 blocks
// of the product in registers. With params.splits > 1 a workgroup covers one slice of k, for split-sum.wgsl.
#option SIDE = 16
#option BLOCKS = 2

const SIDE = ${SIDE}u;
const DEPTH = 16u;
const QUADS_A = SIDE * ${BLOCKS};
const QUADS_B = SIDE;

// Indexed [k][quad]. The spare quad keeps the transposing writes off one memory bank.
var<workgroup> tileA: array<array<vec4f, QUADS_A + 1>, DEPTH>;
var<workgroup> tileB: array<array<vec4f, QUADS_B + 1>, DEPTH>;

// The (quad, k) of the i-th block to stage, in the order that makes neighbouring threads read neighbouring memory.
fn placeOf(i: u32, quads: u32, kIsContiguous: bool) -> vec2u {
  return select(vec2u(i % quads, i / quads * 4), vec2u(i / 4, i % 4 * 4), kIsContiguous);
}

@compute @workgroup_size(SIDE * SIDE)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let tile = tileOf(groupIndex(grid), 4 * QUADS_A, 4 * QUADS_B);
  let matrix = tile.matrix / params.splits;
  if (matrix >= params.batch) { return; }
  let firstK = tile.matrix % params.splits * params.kPerSplit;
  let endK = min(firstK + params.kPerSplit, params.k);
  let x = thread % SIDE;
  let y = thread / SIDE;
  let placeA = placeOf(thread, QUADS_A, ${!TRANSPOSE_A});
  let placeB = placeOf(thread - 4 * QUADS_A, QUADS_B, ${TRANSPOSE_B});
  let rows = rowsOfA(matrix, tile.row + 4 * placeA.x);
  let columns = columnsOfB(matrix, tile.column + 4 * placeB.x);

  #for i in BLOCKS
  var sum${i} = mat4x4f();
  #end
  for (var k = firstK; k < endK; k += DEPTH) {
    if (thread < 4 * QUADS_A) {
      let block = transpose(blockA(rows, k + placeA.y));
      #for j in 4
      tileA[placeA.y + ${j}][placeA.x] = block[${j}];
      #end
    } else if (thread < 4 * (QUADS_A + QUADS_B)) {
      let block = blockB(k + placeB.y, columns);
      #for j in 4
      tileB[placeB.y + ${j}][placeB.x] = block[${j}];
      #end
    }
    workgroupBarrier();
    for (var step = 0u; step < DEPTH; step++) {
      let right = tileB[step][x];
      #for i in BLOCKS
      let left${i} = tileA[step][y + ${i} * SIDE];
      #for r in 4
      sum${i}[${r}] = fma(vec4f(left${i}[${r}]), right, sum${i}[${r}]);
      #end
      #end
    }
    workgroupBarrier();
  }
  #for i in BLOCKS
  storeBlock(tile.matrix, tile.row + 4 * (y + ${i} * SIDE), tile.column + 4 * x, sum${i});
  #end
}

// With a few rows, reading B is all the cost, and tiles would leave most of the GPU idle.
// A workgroup takes ROWS rows and 4 × QUADS columns, and its threads share out k.
#include "operands.wgsl"
#option ROWS = 4
#option QUADS = 2

const THREADS = 128u;
const QUADS = ${QUADS}u;
const LANES = THREADS / QUADS;
// Neighbouring threads read neighbouring memory of B: along k if it is transposed, else along n.
const LANE_STRIDE = ${TRANSPOSE_B ? '1u' : 'QUADS'};
const QUAD_STRIDE = ${TRANSPOSE_B ? 'LANES' : '1u'};

var<workgroup> parts: array<array<vec4f, THREADS>, ${ROWS}>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let tile = tileOf(groupIndex(grid), ${ROWS}, 4 * QUADS);
  if (tile.matrix >= params.batch) { return; }
  let lane = thread / LANE_STRIDE % LANES;
  let column = tile.column + 4 * (thread / QUAD_STRIDE % QUADS);

  var sum = mat4x4f();
  for (var k = 4 * lane; k < params.k; k += 4 * LANES) {
    let left = blockA(rowsOfA(tile.matrix, tile.row), k);
    let right = blockB(k, columnsOfB(tile.matrix, column));
    #for r in ROWS
    sum[${r}] += right * left[${r}];
    #end
  }

  #for r in ROWS
  parts[${r}][thread] = sum[${r}];
  #end
  for (var half = LANES / 2; half > 0; half /= 2) {
    workgroupBarrier();
    if (lane < half) {
      #for r in ROWS
      parts[${r}][thread] += parts[${r}][thread + half * LANE_STRIDE];
      #end
    }
  }
  workgroupBarrier();
  if (lane < ${ROWS}) { storeQuad(tile.matrix, tile.row + lane, column, termsOfQuad(column), parts[lane][thread - lane * LANE_STRIDE]); }
}

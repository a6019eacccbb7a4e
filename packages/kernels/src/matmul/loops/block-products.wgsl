// The body of register-block.wgsl for an optimising compiler, such as lavapipe's.
#for i in DOWN
let rows${i} = rowsOfA(tile.matrix, tile.row + ${4 * i});
#end
#for block in DOWN * ACROSS
var sum${block} = mat4x4f();
#end
for (var k = 0u; k < params.k; k += 4) {
  #for j in ACROSS
  let right${j} = blockB(k, columns${j});
  #end
  #for i in DOWN
  let left${i} = blockA(rows${i}, k);
  #for r in (ONE_ROW ? 1 : 4)
  #for j in ACROSS
  sum${i * ACROSS + j}[${r}] += right${j} * left${i}[${r}];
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
  storeBlock(tile.matrix, tile.row + block / ${ACROSS} * 4, column + block % ${ACROSS} * 4, sum);
}

// Online softmax: a thread keeps BLOCK queries and their running outputs in registers, and rescales once for every
// four keys. With STAGED > 0, the workgroup first copies that many keys and values to workgroup memory.
// Hidden keys are selected away, not given a very low score, so any real score beats them and an empty row is zeros.
#include "operands.wgsl"
#option BLOCK = 1
#option STAGED = 0
#option KEEP_STATISTICS = false
#let READS = ['q', 'k', 'v']
#let WRITES = ['out']
#include "access.wgsl"

@group(0) @binding(5) var<storage, read_write> out: array<${Stored}>;
// For each query: its highest score, and one over its sum of exponentials.
@group(0) @binding(6) var<storage, read_write> statistics: array<vec4f>;

#if STAGED
var<workgroup> staged_k: array<vec4f, ${STAGED * QUADS}>;
var<workgroup> staged_v: array<vec4f, ${STAGED * QUADS}>;
#end

// Quad d of four keys or values.
#for name in ['k', 'v']
fn block_${name}(starts: vec4u, d: u32) -> mat4x4f {
  return mat4x4f(
    #for j in 4
    ${STAGED ? `staged_${name}[starts[${j}] + d]` : `load_${name}(vec2u(starts[${j}]), d)`},
    #end
  );
}
#end

@compute @workgroup_size(${THREADS})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let work = workOf(grid, params.queries, ${THREADS * BLOCK});
  if (work.matrix >= params.batch) { return; }
  let first = work.first + thread * ${BLOCK};

  #for i in BLOCK
  var highest${i} = LOWEST;
  var total${i} = 0.0;
  var sum${i}: Vector;
  var query${i}: Vector;
  let own${i} = queryStart(work, first + ${i});
  #loop d in QUADS unrolled if UNROLL
  query${i}[d] = load_q(own${i}, d) * params.scale;
  #end
  #end

  let end = ${CAUSAL ? `min(params.keys, work.first + ${THREADS * BLOCK})` : 'params.keys'};
  for (var key = 0u; key < end; key += 4) {
    let keys = key + vec4u(0, 1, 2, 3);
    #if STAGED
    if (key % ${STAGED} == 0) {
      workgroupBarrier();
      for (var i = thread; i < ${STAGED * QUADS}; i += ${THREADS}) {
        let start = keyStart(work, key + i / ${QUADS});
        staged_k[i] = load_k(start, i % ${QUADS});
        staged_v[i] = load_v(start, i % ${QUADS});
      }
      workgroupBarrier();
    }
    let starts = keys % ${STAGED} * ${QUADS};
    #else
    let starts = vec4u(keyStart(work, keys.x).y, keyStart(work, keys.y).y, keyStart(work, keys.z).y, keyStart(work, keys.w).y);
    #end
    let present = vec4(isPresent(work, keys.x), isPresent(work, keys.y), isPresent(work, keys.z), isPresent(work, keys.w));
    if (any(present)) {
      #for i in BLOCK
      var scores${i} = vec4f();
      #end
      #loop d in QUADS unrolled if UNROLL
      let block = block_k(starts, d);
      #for i in BLOCK
      scores${i} += query${i}[d] * block;
      #end
      #end

      #for i in BLOCK
      let visible${i} = present${CAUSAL ? ` & (keys <= vec4u(first + ${i}))` : ''};
      let seen${i} = select(vec4f(LOWEST), scores${i}, visible${i});
      let raised${i} = max(max(max(seen${i}.x, seen${i}.y), max(seen${i}.z, seen${i}.w)), highest${i});
      let rescale${i} = exp(max(highest${i} - raised${i}, -100));
      let weights${i} = select(vec4f(), exp(seen${i} - raised${i}), visible${i});
      highest${i} = raised${i};
      total${i} = total${i} * rescale${i} + dot(weights${i}, vec4f(1));
      let kept${i} = weights${i} * keptShares(scoreRow(work, first + ${i}), keys);
      #end

      #loop d in QUADS unrolled if UNROLL
      let block = block_v(starts, d);
      #for i in BLOCK
      sum${i}[d] = sum${i}[d] * rescale${i} + block * kept${i};
      #end
      #end
    }
  }

  #for i in BLOCK
  if (first + ${i} < params.queries) {
    let inverse = select(1 / total${i}, 0, total${i} == 0);
    #loop d in QUADS unrolled if UNROLL
    store_out(own${i}, d, sum${i}[d] * inverse);
    #end
    #if KEEP_STATISTICS
    statistics[scoreRow(work, first + ${i})] = vec4f(highest${i}, inverse, 0, 0);
    #end
  }
  #end
}

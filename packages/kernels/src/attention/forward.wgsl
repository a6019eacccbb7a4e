// Online softmax: a thread keeps BLOCK queries and their running outputs, and rescales once for every 4 × SPANS keys.
// With STAGED > 0, the workgroup first copies that many keys and values to workgroup memory.
// With SHARE_KEYS, four threads load a key each and swap them, so each meets them in its own order.
// Hidden keys are selected away, not given a very low score, so any real score beats them and an empty row is zeros.
#include "operands.wgsl"
#option SPANS = 1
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
  #if SHARE_KEYS
  let own = load_${name}(vec2u(starts.x), d);
  return mat4x4f(own, quadSwapX(own), quadSwapY(own), quadSwapDiagonal(own));
  #else
  return mat4x4f(
    #for j in 4
    ${STAGED ? `staged_${name}[starts[${j}] + d]` : `load_${name}(vec2u(starts[${j}]), d)`},
    #end
  );
  #end
}
#end

fn keyStarts(work: Work, keys: vec4u) -> vec4u {
  return vec4u(keyStart(work, keys.x).y, keyStart(work, keys.y).y, keyStart(work, keys.z).y, keyStart(work, keys.w).y);
}

fn arePresent(work: Work, keys: vec4u) -> vec4<bool> {
  #if SHARE_KEYS
  let own = u32(isPresent(work, keys.x));
  return vec4u(own, quadSwapX(own), quadSwapY(own), quadSwapDiagonal(own)) != vec4u();
  #else
  return vec4(isPresent(work, keys.x), isPresent(work, keys.y), isPresent(work, keys.z), isPresent(work, keys.w));
  #end
}

fn largest(quad: vec4f) -> f32 { return max(max(quad.x, quad.y), max(quad.z, quad.w)); }

@compute @workgroup_size(${THREADS})
fn main(
  grid: Grid,
  @builtin(local_invocation_index) thread: u32,
  #if SHARE_KEYS
  @builtin(subgroup_invocation_id) lane: u32,
  #end
) {
  let work = workOf(grid, params.queries, ${OWNERS * BLOCK});
  if (work.matrix >= params.batch) { return; }
  let first = work.first + join(thread) * ${BLOCK};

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

  let end = ${CAUSAL ? `min(params.keys, work.first + ${OWNERS * BLOCK})` : 'params.keys'};
  let order = vec4u(0, 1, 2, 3)${SHARE_KEYS ? ' ^ vec4u(lane % 4)' : ''};
  for (var key = 0u; key < end; key += ${4 * SPANS}) {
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
    #end
    #for s in SPANS
    let keys${s} = key + ${4 * s} + order;
    let starts${s} = ${STAGED ? `keys${s} % ${STAGED} * ${QUADS}` : `keyStarts(work, keys${s})`};
    let present${s} = arePresent(work, keys${s});
    #end

    // Padding is skipped, but not where every thread must take part in the swaps.
    if (${SHARE_KEYS || SPANS > 1 ? 'true' : 'any(present0)'}) {
      #for i in BLOCK
      #for s in SPANS
      var scores${i}_${s} = vec4f();
      #end
      #end
      #loop d in QUADS unrolled if UNROLL
      #for s in SPANS
      let block${s} = block_k(starts${s}, d);
      #end
      #for i in BLOCK
      let quad${i} = query${i}[d];
      #for s in SPANS
      scores${i}_${s} += quad${i} * block${s};
      #end
      #end
      #end

      #for i in BLOCK
      var raised${i} = highest${i};
      #for s in SPANS
      let visible${i}_${s} = present${s}${CAUSAL ? ` & (keys${s} <= vec4u(first + ${i}))` : ''};
      let seen${i}_${s} = select(vec4f(LOWEST), sumOfParts(scores${i}_${s}), visible${i}_${s});
      raised${i} = max(raised${i}, largest(seen${i}_${s}));
      #end
      let rescale${i} = exp(max(highest${i} - raised${i}, -100));
      highest${i} = raised${i};
      total${i} *= rescale${i};
      #for s in SPANS
      let weights${i}_${s} = select(vec4f(), exp(seen${i}_${s} - raised${i}), visible${i}_${s});
      total${i} += dot(weights${i}_${s}, vec4f(1));
      let kept${i}_${s} = weights${i}_${s} * keptShares(scoreRow(work, first + ${i}), keys${s});
      #end
      #end

      #loop d in QUADS unrolled if UNROLL
      #for s in SPANS
      let block${s} = block_v(starts${s}, d);
      #end
      #for i in BLOCK
      sum${i}[d] = sum${i}[d] * rescale${i}
        #for s in SPANS
        + block${s} * kept${i}_${s}
        #end
      ;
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
    if (part == 0) { statistics[scoreRow(work, first + ${i})] = vec4f(highest${i}, inverse, 0, 0); }
    #end
  }
  #end
}

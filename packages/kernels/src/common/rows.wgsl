// For kernels that reduce along rows. A workgroup is either THREADS rows with one thread each (LANES = 1),
// or one row whose LANES threads combine their parts in workgroup memory, always in the same order.
// With SUBGROUPS they combine within each subgroup first, whatever its size, which leaves two barriers.
// That takes a subgroup to be consecutive threads. WGSL does not promise it, but `deixis check` would show it broken.
#option SUBGROUPS = false
#if SUBGROUPS
enable subgroups;
#end
#include "grid.wgsl"
#include "pack.wgsl"
#option THREADS = 64
#option LANES = 64

const LANES = ${LANES}u;

#if LANES === 1
fn rowIndex(grid: Grid, thread: u32) -> u32 { return groupIndex(grid) * ${THREADS} + thread; }
fn rowSum(part: vec4f, lane: u32) -> vec4f { return part; }
fn rowMax(part: vec4f, lane: u32) -> vec4f { return part; }
#else
var<workgroup> parts: array<vec4f, LANES>;

fn rowIndex(grid: Grid, thread: u32) -> u32 { return groupIndex(grid); }

#for name in ['rowSum', 'rowMax']
fn ${name}(part: vec4f, lane: u32) -> vec4f {
  workgroupBarrier();
  #if SUBGROUPS
  let size = subgroupAdd(1u);
  let combined = ${name === 'rowSum' ? 'subgroupAdd' : 'subgroupMax'}(part);
  if (subgroupElect()) { parts[lane / size] = combined; }
  workgroupBarrier();
  var total = parts[0];
  for (var i = 1u; i < LANES / size; i++) { total = ${name === 'rowSum' ? 'total + parts[i]' : 'max(total, parts[i])'}; }
  return total;
  #else
  parts[lane] = part;
  for (var half = LANES / 2; half > 0; half /= 2) {
    workgroupBarrier();
    if (lane < half) {
      #if name === 'rowSum'
      parts[lane] += parts[lane + half];
      #else
      parts[lane] = max(parts[lane], parts[lane + half]);
      #end
    }
  }
  workgroupBarrier();
  return parts[0];
  #end
}
#end
#end

// The sum and the maximum of all elements of all lanes' packs.
fn sumOfRow(part: Pack, lane: u32) -> f32 { return rowSum(vec4f(packSum(part)), lane).x; }
fn maxOfRow(part: Pack, lane: u32) -> f32 { return rowMax(vec4f(packMax(part)), lane).x; }

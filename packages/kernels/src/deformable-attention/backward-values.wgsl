// Each pixel walks the chains of its four cells. Their order changes from run to run, so it adds in 64-bit fixed point,
// where order does not matter and every run gives the same bits. The unit is 2^-30 of the pixel's largest term.
#include "sampling.wgsl"

@group(0) @binding(3) var<storage> gradOut: array<${Pack}>;
@group(0) @binding(4) var<storage> chains: array<vec2u>;
@group(0) @binding(5) var<storage> links: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> gradValue: array<${Pack}>;

alias Ints = ${WIDTH === 4 ? 'vec4i' : 'i32'};
alias Words = ${WIDTH === 4 ? 'vec4u' : 'u32'};

struct Sum {
  low: Words,
  high: Ints,
}

fn plus(sum: Sum, term: Ints) -> Sum {
  let low = sum.low + Words(term);
  return Sum(low, sum.high + (term >> Words(31)) + Ints(low < sum.low));
}

// With the low word taken as signed, so that a small negative sum is not the difference of two huge floats.
fn total(sum: Sum) -> Pack {
  return Pack(sum.high + Ints(sum.low >> Words(31))) * 0x1p32 + Pack(Ints(sum.low));
}

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let lane = index % params.lanes;
  let slot = index / params.lanes;
  let pixel = slot / params.heads % params.pixels;
  let image = slot / params.heads / params.pixels;
  if (image >= params.batch) { return; }

  var level = params.levels[0];
  for (var i = 1u; i < params.levelCount; i++) { level = select(level, params.levels[i], pixel >= params.levels[i].z); }
  let within = pixel - level.z;
  let first = image * params.cells + level.w + within + within / level.x;
  let cells = (first + vec4u(0, 1, level.x + 1, level.x + 2)) * params.heads + slot % params.heads;
  let bound = max(max(chains[cells.x].y, chains[cells.y].y), max(chains[cells.z].y, chains[cells.w].y));
  let exponent = max(bound >> 23, 60);
  let perUnit = bitcast<f32>((283 - exponent) << 23);

  #for pack in PACKS
  var sum${pack} = Sum();
  #end
  let samples = params.levelCount * params.points;
  for (var corner = 0u; corner < 4; corner++) {
    let isFar = vec2u(corner % 2, corner / 2) == vec2u();
    var next = chains[cells[corner]].x;
    while (next != 0) {
      let link = links[next - 1];
      let far = bitcast<vec2f>(link.xy);
      let sides = select(1 - far, far, isFar);
      let share = sides.x * sides.y * bitcast<f32>(link.z) * perUnit;
      let at = (next - 1) / samples * params.lanes * ${PACKS} + lane;
      #for pack in PACKS
      sum${pack} = plus(sum${pack}, Ints(share * gradOut[at + ${pack} * params.lanes]));
      #end
      next = link.w;
    }
  }
  let unit = select(bitcast<f32>((exponent - 29) << 23), notANumber(bound), exponent == 255);
  #for pack in PACKS
  gradValue[(slot * ${PACKS} + ${pack}) * params.lanes + lane] = total(sum${pack}) * unit;
  #end
}

// A thread averages one bin of one box, for PACKS packs of channels, on the level that suits the box.
// A box that is not finite, or names no image, gives NaN.
#include "region.wgsl"
#option LEVELS = 1

#for level in 5
@group(0) @binding(${2 + level}) var<storage> map${level}: array<${Pack}>;
#end
@group(0) @binding(7) var<storage, read_write> out: array<${Pack}>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let lane = index % params.lanes;
  let cell = index / params.lanes;
  let box = cell / (params.outputWidth * params.outputHeight);
  if (box >= params.boxes) { return; }

  let region = regionOf(box);
  let packs = params.lanes * ${PACKS};
  let size = params.levels[region.level].xy;
  let limit = vec2f(size);
  let place = vec2u(cell % params.outputWidth, cell / params.outputWidth % params.outputHeight);
  let origin = region.start + vec2f(place) * region.bin;
  let across = samplesBetween(origin.x, region.bin.x, region.samples.x, -1, limit.x);
  let down = samplesBetween(origin.y, region.bin.y, region.samples.y, -1, limit.y);
  #for pack in PACKS
  var sum${pack} = Pack(select(notANumber(box), 0, region.valid));
  #end

  for (var row = 0u; region.valid && row < down.count; row++) {
    let y = down.first + f32(row) * down.step;
    if (isOutside(y, limit.y)) { continue; }
    for (var column = 0u; column < across.count; column++) {
      let x = across.first + f32(column) * across.step;
      if (isOutside(x, limit.x)) { continue; }
      let position = clamp(vec2f(x, y), vec2f(), limit - 1);
      let low = vec2u(position);
      let high = min(low + 1, size - 1);
      let far = position - vec2f(low);
      let near = 1 - far;
      let shares = vec4f(near.x, far.x, near.x, far.x) * vec4f(near.yy, far.yy);
      let rows = region.image * size.y + vec4u(low.yy, high.yy);
      let corners = (rows * size.x + vec4u(low.x, high.x, low.x, high.x)) * packs + lane;
      #for level in LEVELS
      if (${LEVELS === 1 ? 'true' : 'region.level == ' + level}) {
        #for pack in PACKS
        #for corner in 4
        sum${pack} += shares[${corner}] * map${level}[corners[${corner}] + ${pack} * params.lanes];
        #end
        #end
      }
      #end
    }
  }
  let share = 1 / max(region.samples.x * region.samples.y, 1);
  #for pack in PACKS
  out[cell * packs + lane + ${pack} * params.lanes] = sum${pack} * share;
  #end
}

// Adds the slices of a split-K product in a fixed order, and applies what the store applies.

@group(0) @binding(1) var<storage> slices: array<${Pack}>;

@compute @workgroup_size(64)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let index = groupIndex(grid) * 64 + thread;
  let packs = params.m * params.n / ${WIDTH};
  if (index >= params.batch * packs) { return; }
  let first = index / packs * params.splits * packs + index % packs;
  var sum = Pack();
  for (var split = 0u; split < params.splits; split++) { sum += slices[first + split * packs]; }
  out[index] = finish(index, termsOf(index * ${WIDTH} % params.n), sum);
}

// GroupNorm is LayerNorm on rows that are interleaved: a row is one group's channels in every pixel of one image.
fn packAt(row: u32, i: u32) -> u32 {
  return (row / params.groups * params.packs + i - i % params.groupPacks) * params.groups + channelAt(row, i);
}

fn channelAt(row: u32, i: u32) -> u32 { return row % params.groups * params.groupPacks + i % params.groupPacks; }

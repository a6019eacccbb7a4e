// Where pack i of a row lies, and where its weight and bias do.
fn packAt(row: u32, i: u32) -> u32 { return row * params.packs + i; }
fn channelAt(row: u32, i: u32) -> u32 { return i; }

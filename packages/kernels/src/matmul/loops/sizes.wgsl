// The members of Params that the loops read.
  batch: u32,
  m: u32,
  n: u32,
  k: u32,
  // Elements from one matrix of the batch to the next; 0 shares one matrix.
  strideA: u32,
  strideB: u32,
  // The slices of k; for panel.wgsl, of the rows.
  splits: u32,
  kPerSplit: u32,

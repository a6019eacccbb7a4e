// Reads 4×4 blocks of the matrix in the buffer `name`, whose packs are `width` wide. It repeats the edges.

// Where four rows start, or for a packed matrix their numbers.
fn linesOf_${name}(start: u32, rows: u32, columns: u32, row: u32) -> vec4u {
  let lines = min(row + vec4u(0, 1, 2, 3), vec4u(rows - 1));
  return ${packed ? 'lines' : `start / ${width} + lines * (columns / ${width})`};
}

fn stored_${name}(lines: vec4u, columns: u32, column: u32) -> mat4x4f {
  #if width === 4
  let quad = min(column / 4, columns / 4 - 1);
  #else
  let at = min(column + vec4u(0, 1, 2, 3), vec4u(columns - 1));
  #end
  return mat4x4f(
    #for r in 4
    #if packed
    unpackQuad(lines[${r}], quad, columns / 4),
    #else
    #if width === 4
    ${name}[lines[${r}] + quad],
    #else
    ${name}[lines[${r}] + at.x], ${name}[lines[${r}] + at.y], ${name}[lines[${r}] + at.z], ${name}[lines[${r}] + at.w],
    #end
    #end
    #end
  );
}

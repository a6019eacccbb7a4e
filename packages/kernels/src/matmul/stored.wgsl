// A 4×4 block of the matrix in the buffer `name`, whose packs are `width` wide. It repeats the edges.
fn stored_${name}(start: u32, rows: u32, columns: u32, row: u32, column: u32) -> mat4x4f {
  let lines = min(row + vec4u(0, 1, 2, 3), vec4u(rows - 1));
  #if packed
  let quads = columns / 4;
  return mat4x4f(
    #for r in 4
    unpackQuad(lines[${r}], min(column / 4, quads - 1), quads),
    #end
  );
  #else
  let starts = start + lines * columns;
  #if width === 4
  let at = (starts + min(column, columns - 4)) >> vec4u(2);
  return mat4x4f(${name}[at.x], ${name}[at.y], ${name}[at.z], ${name}[at.w]);
  #else
  let at = min(column + vec4u(0, 1, 2, 3), vec4u(columns - 1));
  return mat4x4f(
    #for r in 4
    ${name}[starts[${r}] + at.x], ${name}[starts[${r}] + at.y], ${name}[starts[${r}] + at.z], ${name}[starts[${r}] + at.w],
    #end
  );
  #end
  #end
}

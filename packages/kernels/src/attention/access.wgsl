// load_NAME and store_NAME move quad d of the vector at start, for each buffer in READS and WRITES.
#for name in READS
fn load_${name}(start: u32, d: u32) -> vec4f {
  #if Stored === 'vec4f'
  return ${name}[start + d];
  #else
  let wanted = 4 * d + vec4u(0, 1, 2, 3);
  let at = start + min(wanted, vec4u(${HEAD_SIZE - 1}));
  return select(vec4f(), vec4f(${name}[at.x], ${name}[at.y], ${name}[at.z], ${name}[at.w]), wanted < vec4u(${HEAD_SIZE}));
  #end
}
#end

#for name in WRITES
fn store_${name}(start: u32, d: u32, quad: vec4f) {
  #if Stored === 'vec4f'
  ${name}[start + d] = quad;
  #else
  #for i in 4
  if (4 * d + ${i} < ${HEAD_SIZE}) { ${name}[start + 4 * d + ${i}] = quad[${i}]; }
  #end
  #end
}
#end

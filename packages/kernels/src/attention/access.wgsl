// load_NAME and store_NAME move quad d of the vector at start, for each buffer in READS and WRITES.
#for { name, third, from } in READS.map((name) => ({ name, third: 'qkv'.indexOf(name), from: FUSED && name.length === 1 ? 'q' : name }))
fn load_${name}(starts: vec2u, d: u32) -> vec4f {
  let start = ${third < 0 ? 'starts.x' : FUSED ? `starts.y + ${third * LENGTH} * params.heads` : 'starts.y'};
  #if Stored === 'vec4f'
  return ${from}[start + ${SPLIT_HEADS ? '4 * d + part' : 'd'}];
  #else
  let wanted = 4 * d + vec4u(0, 1, 2, 3);
  let at = start + min(wanted, vec4u(${HEAD_SIZE - 1}));
  return select(vec4f(), vec4f(${from}[at.x], ${from}[at.y], ${from}[at.z], ${from}[at.w]), wanted < vec4u(${HEAD_SIZE}));
  #end
}
#end

#for name in WRITES
fn store_${name}(starts: vec2u, d: u32, quad: vec4f) {
  #if Stored === 'vec4f'
  ${name}[starts.x + ${SPLIT_HEADS ? '4 * d + part' : 'd'}] = quad;
  #else
  #for i in 4
  if (4 * d + ${i} < ${HEAD_SIZE}) { ${name}[starts.x + 4 * d + ${i}] = quad[${i}]; }
  #end
  #end
}
#end

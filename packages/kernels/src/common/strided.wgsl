// Walks up to three arrays at once. params.axes lists (length, stride, stride, stride), innermost first.
#option RANK = 1

fn offsetsOf(index: u32) -> vec3u {
  var rest = index;
  var offsets = vec3u();
  #for axis in RANK - 1
  offsets += (rest % params.axes[${axis}].x) * params.axes[${axis}].yzw;
  rest /= params.axes[${axis}].x;
  #end
  return offsets + rest * params.axes[${RANK - 1}].yzw;
}

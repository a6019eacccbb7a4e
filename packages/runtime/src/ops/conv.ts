import {
  ACTIVATIONS,
  type Activation,
  type Conv2dSizes,
  conv2dInputGradientKernel,
  conv2dKernel,
  conv2dWeightGradientKernel,
  copyKernel,
  type Pair,
  type Shape,
  sizeOf,
  stridesOf,
} from '@deixis/kernels';
import { needsGradient, record } from '../tape.js';
import type { Tensor } from '../tensor.js';
import { checkChoice, checkOperandShape, checkType, show } from './checks.js';
import { add, mul } from './elementwise.js';
import { broadcastTo, cat, narrow, permute } from './layout.js';
import { map, reduceTo } from './primitives.js';
import { reshape } from './views.js';
import { checkOptions, mapOf, pairOf, type Size2d, windowGrid } from './windows.js';

/** The result is `activation(convolution · scale + bias + residual)`, in one kernel. */
interface Fused {
  /** One for each output channel, as is `bias`. With both, they are a frozen batch norm. */
  scale?: Tensor;
  bias?: Tensor;
  residual?: Tensor;
  activation?: Activation;
}

export interface Conv2dOptions extends Fused {
  stride?: Size2d;
  padding?: Size2d | 'valid' | 'same';
  dilation?: Size2d;
  groups?: 1;
  /** PyTorch's [out, in, height, width] is reordered on each call; `ohwi`, [out, height, width, in], is read as it is. */
  weightLayout?: 'oihw' | 'ohwi';
}

const OPTIONS = ['bias', 'stride', 'padding', 'dilation', 'groups', 'scale', 'residual', 'activation', 'weightLayout'];

function fusedConv(sizes: Conv2dSizes, shape: Shape, x: Tensor, weight: Tensor, fused: Fused): Tensor<'f32'> {
  const { runtime } = x;
  const { scale, bias, residual, activation } = fused;
  const out = runtime.empty(shape);
  const problem = { ...sizes, scale: !!scale, bias: !!bias, residual: !!residual, activation };
  runtime.launch(conv2dKernel, problem, { x, weight, scale, bias, residual, out });

  const saved = [needsGradient(weight) ? x : undefined, weight, scale, activation && out];
  return record(out, [x, weight, bias, residual], saved, (grad, needed) => {
    // ReLU's result is positive just where its argument is.
    const gradSum = activation ? map('relu-backward', out, grad) : grad;
    // Scaling the weight or its gradient costs less than scaling a large map.
    const scaled = (filters: Tensor): Tensor =>
      scale ? map('mul', filters, reshape(scale, [sizes.filters, 1, 1, 1])) : filters;
    const [gradX, gradWeight] = [needed[0] && runtime.empty(x.shape), needed[1] && runtime.empty(weight.shape)];
    if (gradX) runtime.launch(conv2dInputGradientKernel, sizes, { gradOut: gradSum, weight: scaled(weight), gradX });
    if (gradWeight) runtime.launch(conv2dWeightGradientKernel, sizes, { gradOut: gradSum, x, gradWeight });
    return [gradX, gradWeight && scaled(gradWeight), needed[2] && reduceTo(gradSum, [sizes.filters]), gradSum];
  });
}

/** Whether one kernel can do it all, and leave what the gradients need. */
function canFuse(shape: Shape, x: Tensor, weight: Tensor, { scale, bias, residual, activation }: Fused): boolean {
  const { device, pageBytes } = x.runtime;
  const operands = [x, weight, scale, bias, residual].map((tensor) => tensor?.memory.blocks.length ?? 0);
  const bindings = operands.reduce((total, pages) => total + pages, Math.ceil((4 * sizeOf(shape)) / pageBytes));
  if (bindings > device.limits.maxStorageBuffersPerShaderStage || (scale && needsGradient(scale))) return false;
  return !activation || activation === 'relu' || !needsGradient(x, weight, bias, residual);
}

function convolve(sizes: Conv2dSizes, x: Tensor, weight: Tensor, fused: Fused): Tensor<'f32'> {
  const { runtime } = x;
  const { scale, bias, residual, activation } = fused;
  const shape = [...windowGrid('conv2d', sizes), sizes.filters];
  // Paged operands are slower and use up the bindings, so a large batch goes a few images at a time.
  const fitting = Math.max(1, Math.floor((sizes.batch * runtime.pageBytes) / (4 * Math.max(x.size, sizeOf(shape)))));
  if (fitting < sizes.batch) {
    const parts = Array.from({ length: Math.ceil(sizes.batch / fitting) }, (_, part) =>
      runtime.scope(() => {
        const batch = Math.min(fitting, sizes.batch - part * fitting);
        const images = (whole: Tensor): Tensor => narrow(whole, 0, part * fitting, batch);
        return convolve({ ...sizes, batch }, images(x), weight, { ...fused, residual: residual && images(residual) });
      }),
    );
    return cat(parts);
  }
  if (canFuse(shape, x, weight, fused)) return fusedConv(sizes, shape, x, weight, fused);

  let out = fusedConv(sizes, shape, x, weight, {});
  if (scale) out = mul(out, scale);
  for (const term of [bias, residual]) if (term) out = add(out, term);
  if (!activation) return out;
  return record(map(activation, out), [out], [out], (grad) => [map(`${activation}-backward`, out, grad)]);
}

function paddingOf({ padding = 0 }: Conv2dOptions, kernel: Pair, stride: Pair, dilation: Pair): Pair {
  if (padding !== 'same') return pairOf('conv2d', 'padding', padding === 'valid' ? 0 : padding, 0);
  const [y, x] = kernel.map((size, axis) => (dilation[axis] * (size - 1)) / 2);
  if (Number.isInteger(y) && Number.isInteger(x) && stride[0] * stride[1] === 1) return [y, x];
  throw new RangeError('conv2d: "same" padding needs a stride of 1 and a window of odd size');
}

/** As `torch.nn.functional.conv2d`, on a map [batch, height, width, channels]. */
export function conv2d(x: Tensor, weight: Tensor, options: Conv2dOptions = {}): Tensor<'f32'> {
  checkOptions('conv2d', options, OPTIONS);
  const { scale, bias, activation, groups = 1, weightLayout = 'oihw' } = options;
  const input = mapOf('conv2d', x);
  checkType('conv2d', 'f32', weight, scale, bias, options.residual);
  checkChoice('conv2d', 'activation', activation, ACTIVATIONS);
  checkChoice('conv2d', 'weightLayout', weightLayout, ['oihw', 'ohwi']);
  if (groups !== 1) throw new RangeError(`conv2d: groups must be 1; got ${groups}`);
  const [filters, height, width, channels] = [...'ohwi'].map((letter) => weight.shape[weightLayout.indexOf(letter)]);
  if (weight.shape.length !== 4 || channels !== input.channels) {
    const layout = weightLayout === 'oihw' ? '[out, in, height, width]' : '[out, height, width, in]';
    throw new RangeError(
      `conv2d: the weight ${show(weight.shape)}, as ${layout}, does not fit the map ${show(x.shape)}, as [batch, height, width, channels]`,
    );
  }
  checkOperandShape('conv2d', 'scale', scale, [filters]);
  checkOperandShape('conv2d', 'bias', bias, [filters]);
  const kernel = pairOf('conv2d', "the weight's height and width", [height, width], 1);
  const stride = pairOf('conv2d', 'stride', options.stride ?? 1, 1);
  const dilation = pairOf('conv2d', 'dilation', options.dilation ?? 1, 1);
  const sizes = { ...input, filters, kernel, stride, dilation, padding: paddingOf(options, kernel, stride, dilation) };

  return x.runtime.scope(() => {
    const inOrder = weightLayout === 'ohwi' || height * width === 1;
    const ordered = inOrder ? reshape(weight, [filters, height, width, channels]) : permute(weight, [0, 2, 3, 1]);
    const residual = options.residual && broadcastTo(options.residual, [...windowGrid('conv2d', sizes), filters]);
    return convolve(sizes, x, ordered, { scale, bias, residual, activation });
  });
}

/** A parameter that holds PyTorch's [out, in, height, width] weight in the `ohwi` layout. */
export function channelsLast(weight: Tensor): Tensor<'f32'> {
  checkType('channelsLast', 'f32', weight);
  if (weight.shape.length !== 4)
    throw new RangeError(`channelsLast: ${show(weight.shape)} is not [out, in, height, width]`);
  const [shape, strides] = [weight.shape, stridesOf(weight.shape)].map((each) => [0, 2, 3, 1].map((dim) => each[dim]));
  const out = weight.runtime.empty(shape, 'f32', 'exact');
  weight.runtime.launch(copyKernel, { shape, from: { strides } }, { x: weight, out });
  return out.keep();
}

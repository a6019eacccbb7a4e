/** Height, then width. */
export type Pair = readonly [number, number];

/** Windows that slide over a map [batch, height, width, channels], as in PyTorch. */
export interface Windows {
  batch: number;
  height: number;
  width: number;
  channels: number;
  kernel: Pair;
  stride?: Pair;
  padding?: Pair;
  dilation?: Pair;
}

type Sizes = 'images' | 'height' | 'width' | 'channels' | 'outHeight' | 'outWidth';

/** The members of sizes.wgsl. */
export type WindowSizes = Record<Sizes | `${'kernel' | 'stride' | 'padding' | 'dilation'}${'Y' | 'X'}`, number>;

export function windowSizes(windows: Windows): WindowSizes {
  const { batch: images, height, width, channels, kernel } = windows;
  const { stride = [1, 1], padding = [0, 0], dilation = [1, 1] } = windows;
  const [outHeight, outWidth] = [height, width].map(
    (size, axis) => Math.floor((size + 2 * padding[axis] - dilation[axis] * (kernel[axis] - 1) - 1) / stride[axis]) + 1,
  );
  const [[kernelY, kernelX], [strideY, strideX]] = [kernel, stride];
  const [[paddingY, paddingX], [dilationY, dilationX]] = [padding, dilation];
  const steps = { kernelY, kernelX, strideY, strideX, paddingY, paddingX, dilationY, dilationX };
  return { images, height, width, channels, outHeight, outWidth, ...steps };
}

export function windowCount(windows: Windows): number {
  const { images, outHeight, outWidth } = windowSizes(windows);
  return images * outHeight * outWidth;
}

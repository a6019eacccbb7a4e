import { type Conv2dProblem, windowSizes } from '@deixis/kernels';
import { conv2dReference, nmsReference, Random, randomBoxes, roiAlignReference } from '@deixis/kernels/testing';
import { conv2d, nms, reshape, roiAlign } from '@deixis/runtime';
import { kernelWorkload } from './kernels.js';
import { type DetectionOps, permuted, type Workload } from './workload.js';

/** Its pairs are the same along both axes. */
export type ConvShape = Conv2dProblem & Required<Pick<Conv2dProblem, 'stride' | 'padding'>> & { activation?: 'relu' };

export function convWorkload(problem: ConvShape): Workload {
  const { batch, height, width, channels, filters, kernel, activation } = problem;
  const { outHeight, outWidth } = windowSizes(problem);
  const outputSize = batch * outHeight * outWidth * filters;
  const options = { stride: problem.stride[0], padding: problem.padding[0], activation };
  return kernelWorkload({
    flops: 2 * outputSize * kernel[0] * kernel[1] * channels,
    inputs: { x: [batch, height, width, channels] },
    weights: { weight: [filters, ...kernel, channels], ...(problem.bias && { bias: [filters] }) },
    forPeers: (weight) => (weight.shape.length === 4 ? permuted(weight, [0, 3, 1, 2]) : weight),
    outputSize,
    reference: (arrays) => conv2dReference(problem, arrays).out,
    deixis: ({ x, weight, bias }) => conv2d(x, weight, { ...options, bias, weightLayout: 'ohwi' }),
    forward: (ops, { x, weight, bias }) => ops.tokens(ops.conv2d(x, weight, { ...options, bias })),
  });
}

/** Two samples along each side of a bin, and boxes within the map, since that is all that tfjs can be made to do. */
export function roiAlignWorkload(count: number, [height, width, channels]: number[], side: number): Workload {
  const stride = 16;
  const corners = randomBoxes(new Random(1), count, stride * height, stride * width).map((corner, i) =>
    Math.min(Math.max(corner, stride), stride * ((i % 2 ? height : width) - 1)),
  );
  const options = { outputSize: side, spatialScale: 1 / stride, samplingRatio: 2, aligned: true };
  const levels = [{ height, width, scale: 1 / stride }];
  const problem = { ...options, batch: 1, channels, levels, boxes: count, outputHeight: side, outputWidth: side };
  return kernelWorkload({
    needs: 'roiAlign',
    inputs: { map0: [1, height, width, channels], boxes: { shape: [count, 4], data: corners } },
    outputSize: count * side * side * channels,
    reference: (arrays) => roiAlignReference({ ...problem, grouped: true }, arrays).out,
    deixis: ({ map0, boxes }) => roiAlign(map0, reshape(boxes, [1, count, 4]), options),
    forward: (ops, { map0, boxes }) => ops.tokens((ops as DetectionOps<typeof map0>).roiAlign(map0, boxes, options)),
  });
}

export function nmsWorkload(count: number, maxOutputs: number): Workload {
  const options = { iouThreshold: 0.5, maxOutputs };
  return kernelWorkload({
    needs: 'nms',
    inputs: { boxes: { shape: [count, 4], data: randomBoxes(new Random(1), count, 96, 128) }, scores: [count] },
    outputSize: maxOutputs,
    reference: (arrays) => nmsReference({ batch: 1, boxes: count, ...options }, arrays).indices,
    deixis: ({ boxes, scores }) => nms(boxes, scores, options).indices,
    forward: (ops, { boxes, scores }) => (ops as DetectionOps<typeof boxes>).nms(boxes, scores, options),
  });
}

import { randomBoxes } from '../testing/boxes.js';
import type { Random } from '../testing/random.js';
import type { Case, Inputs, Suite } from '../testing/suite.js';
import { type RoiAlignBackwardProblem, type RoiAlignProblem, roiAlignBackwardKernel, roiAlignKernel } from './plan.js';
import { roiAlignBackwardReference, roiAlignReference } from './reference.js';

function pyramid(height: number, width: number, count: number): RoiAlignProblem['levels'] {
  return Array.from({ length: count }, (_, level) => {
    const scale = 1 / (4 << level);
    return { height: Math.ceil(height * scale), width: Math.ceil(width * scale), scale };
  });
}

function pooling(name: string, problem: Partial<RoiAlignProblem>): Case<RoiAlignProblem> {
  const usual = { batch: 2, channels: 32, levels: pyramid(36, 52, 1), boxes: 40, outputHeight: 3, outputWidth: 2 };
  return { name, problem: { ...usual, ...problem } };
}

function boxesOf({ batch, boxes, grouped, levels: [finest] }: RoiAlignProblem, random: Random): Float32Array {
  const corners = randomBoxes(random, boxes, finest.height / finest.scale, finest.width / finest.scale);
  if (grouped) return corners;
  const images = random.integers(boxes, batch);
  return Float32Array.from({ length: 5 * boxes }, (_, i) =>
    i % 5 ? corners[i - 1 - Math.floor(i / 5)] : images[i / 5],
  );
}

const oddBoxes = (): Inputs => ({
  boxes: Float32Array.from(
    [
      [8, 12, 8, 30],
      [9, 9, 9, 9],
      [30, 21, 10, 5],
      [-90, -70, -40, -30],
      [-2001, -1501, 3000, 2500],
      [41, 25, 70, 50],
    ].flat(),
  ),
});
const odd = { batch: 1, boxes: 6, grouped: true, channels: 5 };
const detector = {
  batch: 1,
  channels: 256,
  grouped: true,
  outputHeight: 7,
  outputWidth: 7,
  aligned: true,
  canonicalSize: 112,
};

const cases: Case<RoiAlignProblem>[] = [
  pooling('adaptive', {}),
  pooling('aligned, ratio 2', { aligned: true, samplingRatio: 2 }),
  pooling('3 levels', { levels: pyramid(70, 90, 3), canonicalSize: 40, grouped: true, aligned: true, channels: 5 }),
  pooling('1x1 map', { levels: pyramid(4, 4, 1), channels: 1 }),
  pooling('no boxes', { boxes: 0 }),
  { ...pooling('empty, inverted and huge boxes', odd), inputs: oddBoxes },
  { ...pooling('those, aligned', { ...odd, aligned: true }), inputs: oddBoxes },
  { ...pooling('those, aligned, ratio 3', { ...odd, aligned: true, samplingRatio: 3 }), inputs: oddBoxes },
  { ...pooling('paged', { channels: 3 }), paged: true },
  {
    ...pooling('128x7x7x256 from 4 levels of 256x336', { ...detector, boxes: 128, levels: pyramid(256, 336, 4) }),
    benchmark: true,
  },
];

export const roiAlignSuite: Suite<RoiAlignProblem> = {
  kernel: roiAlignKernel,
  reference: roiAlignReference,
  inputs(problem, random) {
    const inputs: Inputs = { boxes: boxesOf(problem, random) };
    for (const [level, { height, width }] of problem.levels.entries())
      inputs[`map${level}`] = random.floats(problem.batch * height * width * problem.channels, 1, 0.5);
    return inputs;
  },
  cases,
};

export const roiAlignBackwardSuite: Suite<RoiAlignBackwardProblem> = {
  kernel: roiAlignBackwardKernel,
  reference: roiAlignBackwardReference,
  inputs: (problem, random) => ({
    boxes: boxesOf(problem, random),
    gradOut: random.floats(problem.boxes * problem.outputHeight * problem.outputWidth * problem.channels, 1, 0.5),
  }),
  cases: cases.map((each) => ({ ...each, problem: { ...each.problem, level: Number(each.name === '3 levels') } })),
};

import {
  add,
  assign,
  avgPool2d,
  cat,
  div,
  linear,
  log,
  matmul,
  mean,
  mul,
  narrow,
  reshape,
  softmax,
  sqrt,
  sub,
  sum,
  type Tensor,
} from '@deixis/runtime';
import { IMAGENET } from '../images/preprocess.js';
import { Linear } from '../layers/basic.js';
import type { Weights } from '../weights/weights.js';

/** Closest near grey, where most clothes are. */
const TINTS = [-0.9, -0.45, -0.22, -0.1, -0.03, 0.03, 0.1, 0.22, 0.45, 0.9];
/** Colours are binned by the logarithms of red, green and blue, in which shading moves only the lightness. */
const COLOUR_AXES = [
  { direction: [1 / 3, 1 / 3, 1 / 3], centres: [-2.7, -2.2, -1.7, -1.2, -0.7, -0.2], spread: 0.25 },
  { direction: [1, -1, 0], centres: TINTS, spread: 0.04 },
  { direction: [0.5, 0.5, -1], centres: TINTS, spread: 0.04 },
];
const BLACK_LEVEL = 0.04;
const COLOUR_GRID = 16;
/** The length of the centred histogram, about one and a half times that of the backbone's standardised features. */
const COLOUR_LENGTH = 30;

/** The linear map whose softmax shares a colour among Gaussian bins: three weights and a bias for each. */
const COLOUR_BINS = COLOUR_AXES.reduce(
  (bins, { direction, centres, spread }) =>
    bins.flatMap((bin) =>
      centres.map((centre) => [...direction, -centre / 2].map((value, at) => bin[at] + (value * centre) / spread ** 2)),
    ),
  [[0, 0, 0, 0]],
);

/** The mean of [K, side, side, C] that favours the middle, since a box's corners show what is behind its object. */
function centralMean(maps: Tensor): Tensor {
  const [count, side, , channels] = maps.shape;
  const bell = (at: number, spread: number): number => Math.exp(-(((2 * at + 1) / side - 1) ** 2) / (2 * spread ** 2));
  const window = Array.from({ length: side ** 2 }, (_, at) => bell(at % side, 0.5) * bell(Math.floor(at / side), 0.6));
  const total = window.reduce((a, b) => a + b);
  const shares = maps.runtime.tensor(
    window.map((value) => value / total),
    [1, side ** 2],
  );
  return reshape(matmul(shares, reshape(maps, [count, side ** 2, channels])), [count, channels]);
}

function colourShares(crops: Tensor): Tensor {
  const { runtime } = crops;
  const coarse = avgPool2d(crops, { kernelSize: Math.ceil(crops.shape[1] / COLOUR_GRID) });
  const gain = runtime.tensor(IMAGENET.std.map((std) => std / 255));
  const floor = runtime.tensor(IMAGENET.mean.map((level) => level / 255 + BLACK_LEVEL));
  const weight = runtime.tensor(
    COLOUR_BINS.flatMap((bin) => bin.slice(0, 3)),
    [COLOUR_BINS.length, 3],
  );
  const bias = runtime.tensor(COLOUR_BINS.map((bin) => bin[3]));
  return softmax(linear(log(add(mul(coarse, gain), floor)), weight, { bias }));
}

/**
 * Labels a crop from its pooled backbone stages and its colour histogram. A label's logit is the sum of its traits',
 * so a rare label borrows from those that share its colours or its type.
 */
export class CropClassifier {
  readonly featureSize: number;
  private readonly centre: Tensor;
  private readonly scale: Tensor;
  private readonly traits: Linear;
  private readonly labelTraits: Tensor;

  constructor(weights: Weights, channels: readonly number[], labels: number, traits: number) {
    this.featureSize = channels.reduce((total, width) => total + width, COLOUR_BINS.length);
    this.centre = weights.get('centre', [this.featureSize], 'zeros');
    this.scale = weights.get('scale', [this.featureSize], 'ones');
    this.traits = new Linear(weights.at('traits'), this.featureSize, traits, { std: 0.001 });
    this.labelTraits = weights.get('label_traits', [labels, traits], 'zeros');
  }

  /** [K, featureSize], from normalised crops and the backbone's stages on them. Nothing in it is trained. */
  measure(crops: Tensor, stages: readonly Tensor[]): Tensor {
    return crops.runtime.scope(() => sqrt(cat([...stages, colourShares(crops)].map(centralMean), { dim: 1 })));
  }

  forward(measures: Tensor): { roiFeatures: Tensor; logits: Tensor } {
    return measures.runtime.scope(() => {
      const roiFeatures = mul(sub(measures, this.centre), this.scale);
      return { roiFeatures, logits: linear(this.traits.forward(roiFeatures), this.labelTraits) };
    });
  }

  /** Before training: fits the standardisation to `measures`, and takes each label's traits as a row of 0s and 1s. */
  calibrate(measures: Tensor, labelTraits: Tensor): void {
    const { runtime } = measures;
    runtime.scope(() => {
      const centre = mean(measures, { dim: 0 });
      const centred = sub(measures, centre);
      const variance = add(mean(mul(centred, centred), { dim: 0 }), 1e-8);
      const pooled = this.featureSize - COLOUR_BINS.length;
      const spread = sqrt(narrow(variance, 0, 0, pooled));
      // Bins share one scale, or the rare ones would turn into noise.
      const colourSpread = sqrt(sum(narrow(variance, 0, pooled, COLOUR_BINS.length)));
      const scale = cat([
        div(runtime.full([pooled], 1), add(spread, mul(mean(spread), 0.1))),
        div(runtime.full([COLOUR_BINS.length], COLOUR_LENGTH), colourSpread),
      ]);
      const own = { centre: this.centre, scale: this.scale, labelTraits: this.labelTraits };
      assign(new Map(Object.entries(own)), new Map(Object.entries({ centre, scale, labelTraits })));
    });
  }
}

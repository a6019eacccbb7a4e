import { type GroundingOutcome, groundingScores } from '../greg/metrics.js';
import type { Detector } from './detector.js';
import { splitLabel } from './labels.js';
import type { PictureSet } from './pictures.js';

export interface DetectorScores {
  pictures: number;
  boxes: number;
  /** With the gold boxes given: the share whose colours, in order, and type are all right. */
  accuracy: number;
  standardError: number;
  colourAccuracy: number;
  typeAccuracy: number;
  /** The boxes whose gold label the detector does not have. They count as wrong. */
  unknownLabels: number;
  /** For scenes: the boxes that it finds itself, whatever their labels, at IoU 0.5. */
  finding?: { ap: number; precision: number; recall: number };
}

export async function evaluateDetector(
  detector: Detector,
  { kind, pictures }: PictureSet,
  { onProgress }: { onProgress?: (progress: { done: number; total: number }) => void } = {},
): Promise<DetectorScores> {
  const pairs: [gold: string, predicted: string][] = [];
  const outcomes: GroundingOutcome[] = [];
  for (const [at, picture] of pictures.entries()) {
    const scene = await picture.read();
    const gold = scene.objects.map(({ box }) => box);
    const described = await detector.describe(scene, gold);
    for (const [index, { label }] of scene.objects.entries()) pairs.push([label, described[index].label]);
    if (kind === 'scenes') outcomes.push({ gold, predicted: await detector.find(scene, { threshold: 0 }) });
    onProgress?.({ done: at + 1, total: pictures.length });
  }

  const agreement = (part: (label: string) => string): number =>
    pairs.filter(([gold, predicted]) => part(gold) === part(predicted)).length / Math.max(1, pairs.length);
  const accuracy = agreement(String);
  const known = new Set(detector.labels);
  const { ap, precision, recall } = groundingScores(outcomes, { threshold: detector.model.threshold });
  return {
    pictures: pictures.length,
    boxes: pairs.length,
    accuracy,
    standardError: Math.sqrt((accuracy * (1 - accuracy)) / Math.max(1, pairs.length)),
    colourAccuracy: agreement((label) => splitLabel(label).colours.join()),
    typeAccuracy: agreement((label) => splitLabel(label).type),
    unknownLabels: pairs.filter(([gold]) => !known.has(gold)).length,
    ...(kind === 'scenes' && { finding: { ap, precision, recall } }),
  };
}

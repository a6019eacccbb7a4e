import {
  type DetectorRecipe,
  type DetectorScores,
  detectorRecipes,
  evaluateDetector,
  loadDetector,
  readPictures,
  trainDetector,
} from '@deixis/dialogue';
import { columns, percent } from '../io/format.js';
import type { ScoringTask, TrainingTask } from './task.js';

export const training: TrainingTask<DetectorRecipe> = {
  recipes: detectorRecipes,
  inputs: ({ start }) => ({ encoder: { kind: 'model', location: start } }),
  async train(context) {
    const pictures = await readPictures(context.runtime, context.data, 'train');
    if (pictures.missing) context.note(`${pictures.missing} scenes have no image, and are left out.`);
    return trainDetector({ ...context, pictures, start: context.folder('encoder') });
  },
  hint: (out) => `deixis detect IMAGE --model ${out}`,
};

type Scores = DetectorScores & { split: string; missingImages: number };

function format({ finding, ...scores }: Scores): string {
  const rows = [
    ['Colours and type', `${percent(scores.accuracy, 1)} ± ${(scores.standardError * 100).toFixed(1)}`],
    ['Colours', percent(scores.colourAccuracy, 1)],
    ['Type', percent(scores.typeAccuracy, 1)],
  ];
  if (scores.unknownLabels) rows.push(['Unknown labels', `${scores.unknownLabels} boxes, counted as wrong`]);
  if (finding) {
    const [ap, precision, recall] = [finding.ap, finding.precision, finding.recall].map((share) => percent(share, 1));
    rows.push(['Finding boxes', `AP ${ap}, precision ${precision}, recall ${recall}`]);
  }
  if (scores.missingImages) rows.push(['Not scored', `${scores.missingImages} scenes with no image`]);
  return [`detector on ${scores.split}, ${scores.boxes.toLocaleString('en')} boxes`, ...columns(rows)].join('\n');
}

export const scoring: ScoringTask<Scores> = {
  splits: ['devtest', 'test', 'dev', 'train'],
  inputs: { model: { kind: 'model', shipped: 'detector' } },
  async evaluate(context) {
    const { split, limit } = context;
    const runtime = await context.runtime();
    const { kind, pictures, missing = 0 } = await readPictures(runtime, context.data, split);
    const detector = await loadDetector({ runtime, model: context.folder('model') });
    const scores = await evaluateDetector(
      detector,
      { kind, pictures: pictures.slice(0, limit) },
      { onProgress: (progress) => context.progress({ label: 'Describing', ...progress }) },
    );
    return { scores: { split, ...scores, missingImages: missing } };
  },
  format,
};

import type { Runtime, Tensor } from '@deixis/runtime';
import { exchangeCues } from '../language/cues.js';
import { splitWords } from '../language/words.js';
import { acts, contextOf, labelCues } from '../resolver/judge.js';
import { Regression } from '../resolver/regression.js';
import type { SimmcExamples } from './examples.js';
import type { Recipe } from './recipes.js';

/** Fits the ambiguity head's two regressions, which take seconds and then stay fixed. */
export function fitRegressions(runtime: Runtime, examples: SimmcExamples, recipe: Recipe): Map<string, Tensor> {
  const { seed, penalties } = recipe;
  const buckets = recipe.architecture.ngramBuckets;
  const actModel = Regression.fit(
    examples.acts.map(({ messages, act }) => ({
      cues: exchangeCues(messages),
      labels: acts.map((name) => name === act),
    })),
    { buckets, outputs: acts.length, penalty: penalties.acts, seed },
  );
  const labelModel = Regression.fit(
    examples.judged.map(({ turn: { messages }, ambiguous = false }) => {
      const context = contextOf(messages.slice(0, -1), actModel);
      return { cues: labelCues(splitWords(messages[messages.length - 1].content), context), labels: [ambiguous] };
    }),
    { buckets, outputs: 1, penalty: penalties.label, seed },
  );
  const tensor = ({ table, outputs }: Regression): Tensor => runtime.parameter(table, [buckets, outputs]);
  return new Map([
    ['acts', tensor(actModel)],
    ['ngrams', tensor(labelModel)],
  ]);
}

import { binaryCrossEntropyWithLogits, type Runtime, type Tensor } from '@deixis/runtime';
import { exchangeCues } from '../language/cues.js';
import { splitWords } from '../language/words.js';
import { epochBatches } from '../loop/order.js';
import type { Trainee } from '../loop/train.js';
import { encodeMessage } from '../resolver/encode.js';
import { acts, contextOf, labelCues } from '../resolver/judge.js';
import { Regression } from '../resolver/regression.js';
import type { Resolver } from '../resolver/resolver.js';
import { type Example, lastMessage, type SimmcExamples } from './examples.js';
import type { Recipe } from './recipes.js';

/** Fits the ambiguity head's two regressions, which take seconds and then stay fixed. */
export function fitRegressions(runtime: Runtime, examples: SimmcExamples, recipe: Recipe): Map<string, Tensor> {
  const { seed, penalties } = recipe.ambiguity;
  const buckets = recipe.architecture.ngramBuckets;
  const actModel = Regression.fit(
    examples.acts.map(({ messages, act }) => ({
      cues: exchangeCues(messages),
      labels: acts.map((name) => name === act),
    })),
    { buckets, outputs: acts.length, penalty: penalties.acts, seed },
  );
  const labelModel = Regression.fit(
    examples.judged.map((example) => ({
      cues: labelCues(splitWords(lastMessage(example)), contextOf(example.turn.messages.slice(0, -1), actModel)),
      labels: [example.ambiguous === true],
    })),
    { buckets, outputs: 1, penalty: penalties.label, seed },
  );
  const tensor = ({ table, outputs }: Regression): Tensor => runtime.parameter(table, [buckets, outputs]);
  return new Map([
    ['ambiguity.acts', tensor(actModel)],
    ['ambiguity.label', tensor(labelModel)],
  ]);
}

/** What the ambiguity head's network learns from. It needs no scene, so a step is cheap. */
export function judgeLessons(
  { runtime, ambiguity, lexicon, parts }: Resolver,
  judged: Example[],
  { batchSize, seed, dropout }: Recipe['ambiguity'],
): Pick<Trainee<Example[], unknown>, 'parameters' | 'batch' | 'loss'> {
  return {
    parameters: new Map([...parts.weights.parameters].filter(([name]) => name.startsWith('ambiguity.judge.'))),
    batch: epochBatches(judged, { batchSize, seed, sizeOf: (example) => lastMessage(example).length >> 5 }),
    loss(examples) {
      const inputs = examples.map(({ turn }) => ambiguity.input(encodeMessage(turn, lexicon)));
      const labels = runtime.tensor(examples.map(({ ambiguous }) => Number(ambiguous)));
      return binaryCrossEntropyWithLogits(ambiguity.judge.forward(inputs, dropout), labels);
    },
  };
}

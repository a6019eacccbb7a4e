import { slices } from '../loop/order.js';
import { Random } from '../random.js';
import { type Example, lastMessage, type SimmcExamples, sources } from './examples.js';
import { generateExample } from './generated/scenarios.js';
import type { Recipe } from './recipes.js';

/** Batches of like scene size are regrouped by message length this many at a time. */
const BATCHES_PER_BAND = 4;

function undescribed(example: Example): Example {
  const objects = example.turn.objects.map(({ id, box }) => ({ id, box }));
  return { ...example, turn: { ...example.turn, objects } };
}

/** Gives each step its examples. They depend on the step alone, which is what lets a run resume exactly. */
export function batchPlan(training: SimmcExamples['training'], recipe: Recipe): (step: number) => Example[] {
  const { mixture, batchSize, batchesPerRound } = recipe;
  const stream = (purpose: number, at: number): Random => new Random((recipe.seed * 16 + purpose) * 1_000_003 + at);
  const present = sources.filter((source) => training[source].length);
  const total = present.reduce((sum, source) => sum + mixture[source], mixture.generated);
  const roundSize = batchSize * batchesPerRound;

  const readers = present.map((source, purpose) => {
    const examples = training[source];
    const quota = Math.floor((roundSize * mixture[source]) / (total || 1));
    let epoch = { number: -1, order: examples };
    const exampleAt = (at: number): Example => {
      const number = Math.floor(at / examples.length);
      if (epoch.number !== number) epoch = { number, order: stream(purpose, number).shuffled(examples) };
      return epoch.order[at % examples.length];
    };
    return (round: number): Example[] => Array.from({ length: quota }, (_, i) => exampleAt(round * quota + i));
  });

  const planRound = (round: number): Example[][] => {
    const random = stream(sources.length, round);
    const examples = readers
      .flatMap((read) => read(round))
      .map((example) => (random.chance(recipe.undescribed) ? undescribed(example) : example));
    while (examples.length < roundSize) examples.push(generateExample(random));
    const words = (example: Example): number => lastMessage(example).length;
    const bands = slices(
      examples.sort((a, b) => a.turn.objects.length - b.turn.objects.length),
      batchSize * BATCHES_PER_BAND,
    );
    return random.shuffled(
      bands.flatMap((band) =>
        slices(
          band.sort((a, b) => words(a) - words(b)),
          batchSize,
        ),
      ),
    );
  };

  let current = { round: -1, batches: [] as Example[][] };
  return (step) => {
    const round = Math.floor(step / batchesPerRound);
    if (current.round !== round) current = { round, batches: planRound(round) };
    return current.batches[step % batchesPerRound];
  };
}

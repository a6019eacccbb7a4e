import { mul, type Pausing, type Runtime, type Tensor, valueAndGradAsync } from '@deixis/runtime';
import { validate, type WritableFolder } from '../folder.js';
import { Random } from '../random.js';
import { type RunState, readRunState, restoreTensors, type Validated, writeCheckpoint } from './checkpoint.js';
import { plotCurves } from './curves.js';
import { Learner } from './learner.js';
import { fingerprint } from './order.js';
import { type Loop, loopSchema } from './settings.js';

type Numbers<Scores> = { [Name in keyof Scores]: number };

/** A model and its examples, as the loop sees them. */
export interface Trainee<Batch, Scores> {
  /** Updated in place, and overwritten on resuming. */
  parameters: ReadonlyMap<string, Tensor>;
  /** Data on the CPU that depend on the arguments alone. It is asked for while the batch before still runs. */
  batch(index: number, random: Random): Batch | Promise<Batch>;
  /** The tensors that it makes are freed. As a generator, it can read results back: see `valueAndGradAsync`. */
  loss(batch: Batch): Tensor | Pausing<Tensor>;
  validate(): Promise<Scores>;
  /** Higher is better. */
  merit(scores: Scores): number;
  /** Called straight after the best validation so far. */
  save(out: WritableFolder): Promise<void>;
  dispose(): void;
}

export interface TrainingProgress<Scores = object> {
  step: number;
  steps: number;
  /** A moving average. */
  loss: number;
  secondsLeft: number;
  /** On the steps that validate. */
  validation?: Scores;
}

export interface TrainingResult<Scores = object> {
  /** Fewer than the recipe's, if its patience ran out. */
  steps: number;
  /** The step whose weights were kept, and their scores. */
  bestStep: number;
  validation: Scores;
  /** 0 for a fresh run. */
  resumedFrom: number;
}

/** What every recipe's training function takes. */
export interface RunOptions<Scores = object> {
  runtime: Runtime;
  /** Receives the best model, a checkpoint and the curves. The same call resumes from it. */
  out: WritableFolder;
  onProgress?: (progress: TrainingProgress<Scores>) => void;
  signal?: AbortSignal;
}

export interface LoopOptions<Batch, Scores> extends RunOptions<Scores> {
  recipe: Loop;
  /** The JSON that a checkpoint must share with this run, if not `recipe`. */
  identity?: unknown;
  /** A fingerprint of the examples. */
  data: number;
  /** Builds the model as it is before the first step. */
  start(): Promise<Trainee<Batch, Scores>>;
}

const LOSS_WINDOW = 50;
const CURVE_POINTS = 200;

function recordLoss({ losses, step }: RunState<unknown>, loss: number, steps: number): void {
  const stretch = Math.ceil(steps / CURVE_POINTS);
  const earlier = (step - 1) % stretch;
  const [, mean] = (earlier ? losses.pop() : undefined) ?? [step, loss];
  losses.push([step, mean + (loss - mean) / (earlier + 1)]);
}

function isOver({ step, best, validations }: RunState<unknown>, { steps, patience = Infinity }: Loop): boolean {
  return step >= steps || validations.filter((each) => best && each.step > best.step).length >= patience;
}

/** Gives a function that takes one step and returns its mean loss. */
function stepper<Batch>(
  runtime: Runtime,
  trainee: Pick<Trainee<Batch, unknown>, 'batch' | 'loss'>,
  learner: Learner,
  { seed, steps, accumulate }: Loop,
): (step: number) => Promise<number> {
  const prepare = async (index: number): Promise<Batch> =>
    trainee.batch(index, new Random(fingerprint(['batch', seed, index])));
  let next: Promise<Batch> | undefined;
  function* share(batch: Batch): Pausing<Tensor> {
    const begun = trainee.loss(batch);
    const loss = 'next' in begun ? yield* begun : begun;
    return accumulate > 1 ? mul(loss, 1 / accumulate) : loss;
  }
  return async (step) => {
    let total = 0;
    const end = (step + 1) * accumulate;
    for (let index = step * accumulate; index < end; index++) {
      const batch = await (next ?? prepare(index));
      runtime.seed(seed * steps * accumulate + index);
      const { value, gradients } = await valueAndGradAsync(learner.parameters, () => share(batch));
      learner.gather(gradients);
      if (index === end - 1) learner.update(step);
      const loss = value.read();
      value.dispose();
      next = index + 1 < steps * accumulate ? prepare(index + 1) : undefined;
      // Its failure is reported when its turn comes.
      next?.catch(() => undefined);
      total += (await loss)[0];
    }
    return total;
  };
}

/** The one training loop. The same recipe, data and adapter give the same weights, however often the run is killed. */
export async function train<Batch, Scores extends Numbers<Scores>>(
  options: LoopOptions<Batch, Scores>,
): Promise<TrainingResult<Scores>> {
  const { runtime, out, signal, onProgress, data } = options;
  const loop = validate(loopSchema, options.recipe, 'recipe');
  const { steps } = loop;
  const recipe = JSON.stringify(options.identity ?? options.recipe);
  const fresh: RunState<Scores> = { recipe, data, step: 0, best: undefined, validations: [], losses: [], parts: [] };
  const state = (await readRunState(runtime, out, fresh)) ?? fresh;
  const resumedFrom = state.step;
  const result = (): TrainingResult<Scores> => {
    const best = state.best as Validated<Scores>;
    return { steps: state.step, bestStep: best.step, validation: best.validation, resumedFrom };
  };
  if (isOver(state, loop)) return result();

  const trainee = await options.start();
  let learner: Learner | undefined;
  const judge = async (): Promise<Scores> => {
    const validated = { step: state.step, validation: await trainee.validate() };
    state.validations.push(validated);
    const gain = state.best ? trainee.merit(validated.validation) - trainee.merit(state.best.validation) : 0;
    // A tie goes to the later step, unless that would keep a stalled run from stopping.
    if (!state.best || gain > 0 || (gain === 0 && !loop.patience)) {
      state.best = validated;
      await trainee.save(out);
    }
    return validated.validation;
  };
  try {
    learner = new Learner(runtime, trainee.parameters, loop);
    // Before the first step, a checkpoint only claims the folder.
    if (resumedFrom) await restoreTensors(runtime, out, state, learner.state());
    else await writeCheckpoint(out, state, new Map());

    const takeStep = stepper(runtime, trainee, learner, loop);
    const started = performance.now();
    let loss = 0;
    while (!isOver(state, loop)) {
      signal?.throwIfAborted();
      const latest = await takeStep(state.step);
      const step = ++state.step;
      if (!Number.isFinite(latest)) throw new Error(`Training diverged at step ${step}: lower the learning rates`);
      loss += (latest - loss) / Math.min(step - resumedFrom, LOSS_WINDOW);
      recordLoss(state, latest, steps);

      const due = (interval: number): boolean => step % interval === 0 || step === steps;
      const validation = due(loop.validateEvery) ? await learner.showing(judge) : undefined;
      if (state.best?.step === step || due(loop.checkpointEvery) || isOver(state, loop)) {
        await out.write('curves.svg', new TextEncoder().encode(plotCurves(state, steps)));
        await writeCheckpoint(out, state, learner.state());
      }
      const secondsLeft = (((performance.now() - started) / 1000) * (steps - step)) / (step - resumedFrom);
      onProgress?.({ step, steps, loss, secondsLeft, ...(validation && { validation }) });
    }
    return result();
  } finally {
    learner?.dispose();
    trainee.dispose();
  }
}

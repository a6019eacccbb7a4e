import * as v from 'valibot';

export const whole = (least: number): v.GenericSchema<number> => v.pipe(v.number(), v.integer(), v.minValue(least));
export const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
export const fraction = v.pipe(amount, v.maxValue(1));
const decay = v.pipe(amount, v.ltValue(1));

const scheduleSchema = v.strictObject({
  /** What follows the warm-up. `linear` and `cosine` fall to zero; `step` multiplies by `factor` at each of `drops`. */
  kind: v.picklist(['constant', 'linear', 'cosine', 'step']),
  /** The share of `total` over which the rate rises, from `warmUpFrom` times its peak. */
  warmUp: fraction,
  warmUpFrom: v.optional(fraction),
  /** The length of the schedule, if not that of the run. */
  total: v.optional(whole(1)),
  /** Shares of `total`. */
  drops: v.optional(v.array(fraction)),
  factor: v.optional(fraction),
});

const groupSchema = v.strictObject({
  /** A regular expression for parameter names. */
  match: v.string(),
  /** 0 freezes them. */
  lr: v.optional(amount),
  weightDecay: v.optional(amount),
  schedule: v.optional(scheduleSchema),
});

const optimizerSchema = v.strictObject({
  kind: v.picklist(['adamw', 'bertadam', 'sgd']),
  lr: amount,
  weightDecay: amount,
  maxGradNorm: v.optional(amount),
  betas: v.optional(v.tuple([decay, decay])),
  eps: v.optional(amount),
  momentum: v.optional(decay),
  /** Each setting of a parameter comes from the first group that matches its name and has that setting. */
  groups: v.optional(v.array(groupSchema)),
});

/** The part of every recipe that the loop reads. */
export const loopEntries = {
  seed: whole(0),
  steps: whole(1),
  /** The batches of a step. Their gradients are averaged. */
  accumulate: whole(1),
  optimizer: optimizerSchema,
  schedule: scheduleSchema,
  /** The decay of a moving average of the weights, which is then what is validated and saved. */
  average: v.optional(decay),
  validateEvery: whole(1),
  checkpointEvery: whole(1),
  /** Stops after this many validations in a row with no better score. */
  patience: v.optional(whole(1)),
};

export const loopSchema = v.object(loopEntries);

export type Loop = v.InferOutput<typeof loopSchema>;
export type Schedule = Loop['schedule'];

/** The share of the peak rate at `step`, which counts from 0. */
export function rateAt(step: number, schedule: Schedule, steps: number): number {
  const { kind, warmUp, warmUpFrom = 0, total = steps, drops = [], factor = 0.1 } = schedule;
  const rise = Math.max(1, warmUp * total);
  const risen = warmUpFrom + ((1 - warmUpFrom) * (step + 1)) / rise;
  const left = Math.max(0, Math.min(1, (total - step) / Math.max(1, total - rise)));
  if (kind === 'linear') return Math.min(risen, left);
  if (kind === 'cosine') return Math.min(risen, (1 - Math.cos(Math.PI * left)) / 2);
  const dropped = kind === 'step' ? drops.filter((share) => step >= Math.round(share * total)).length : 0;
  return Math.min(risen, 1) * factor ** dropped;
}

/** One parameter's peak rate, decay and schedule. */
export function settingsFor(name: string, loop: Loop): { lr: number; weightDecay: number; schedule: Schedule } {
  const { groups = [], lr, weightDecay } = loop.optimizer;
  const matching = groups.filter(({ match }) => new RegExp(match).test(name));
  return {
    lr: matching.find((group) => group.lr !== undefined)?.lr ?? lr,
    weightDecay: matching.find((group) => group.weightDecay !== undefined)?.weightDecay ?? weightDecay,
    schedule: matching.find((group) => group.schedule)?.schedule ?? loop.schedule,
  };
}

import type { ScoringTask, TrainingTask } from './task.js';

/** The tasks of `deixis train`. Each loads only when it runs. */
export const trainingTasks: Record<string, () => Promise<TrainingTask>> = {
  resolver: async () => (await import('./resolver.js')).training,
  detector: async () => (await import('./detector.js')).training,
  classifier: async () => (await import('./classifier.js')).training,
  disambiguation: async () => (await import('./first-paper.js')).disambiguation,
  coreference: async () => (await import('./first-paper.js')).coreference,
  generative: async () => (await import('./first-paper.js')).generative,
  drex: async () => (await import('./references.js')).training,
  grounding: async () => (await import('./grounding.js')).training,
};

/** The tasks of `deixis eval`. */
export const scoringTasks: Record<string, () => Promise<ScoringTask<unknown, object>>> = {
  disambiguation: async () => (await import('./simmc.js')).scoring('disambiguation'),
  coreference: async () => (await import('./simmc.js')).scoring('coreference'),
  candidates: async () => (await import('./simmc.js')).scoring('candidates'),
  detector: async () => (await import('./detector.js')).scoring,
  references: async () => (await import('./references.js')).scoring,
  grounding: async () => (await import('./grounding.js')).scoring,
};

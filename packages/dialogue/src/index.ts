export * from './classifier/index.js';
export {
  type BareConversation,
  type Box,
  type Conversation,
  isDescribed,
  limits,
  type Message,
  type ObjectId,
  parseConversation,
  type SceneObject,
} from './conversation.js';
export * from './detector/index.js';
export * from './first-paper/index.js';
export { type Folder, memoryFolder, type WritableFolder } from './folder.js';
export * from './greg/index.js';
export * from './loop/index.js';
export type { PictureOptions } from './picture/sight.js';
export * from './references/index.js';
export type { Answer, RawScores, ScoredObject } from './resolver/decide.js';
export { loadResolver, type ResolverOptions } from './resolver/files.js';
export type { Resolver, ScoreOptions } from './resolver/resolver.js';
export { shippedModel } from './shipped.js';
export { type Split, splits } from './simmc/dialogues.js';
export {
  type Evaluation,
  type EvaluationOptions,
  type EvaluationTask,
  evaluate,
  evaluationTasks,
  type Scores,
} from './simmc/evaluate.js';
export { type Accuracy, accuracy, type ObjectF1, objectF1 } from './simmc/metrics.js';
export type { PredictionFile } from './simmc/predictions.js';
export { type DescriptionSource, descriptionSources } from './simmc/scenes.js';
export { type Recipe, resolverRecipes } from './training/recipes.js';
export { type TrainingOptions, trainResolver } from './training/train.js';
export type { Validation } from './training/validation.js';

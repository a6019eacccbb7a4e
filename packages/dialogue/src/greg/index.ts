export {
  type BoxFinder,
  baselineFinder,
  grounderFinder,
  groundTurns,
  loadGrounder,
  resolverFinder,
} from './evaluate.js';
export { type GroundingOutcome, type GroundingScores, groundingScores, type ScoredBox } from './metrics.js';
export { type GroundingRecipe, groundingRecipes } from './recipes.js';
export { shapeTurns } from './shape-turns.js';
export { type GroundingTraining, trainGrounder } from './train.js';
export { type GroundingTurn, simmcTurns, type Turns } from './turns.js';

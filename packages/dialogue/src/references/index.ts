export { type Agreement, agreement } from './agreement.js';
export { type Drex, type DrexOptions, loadDrex } from './drex/drex.js';
export { type DrexRecipe, drexRecipes } from './drex/recipes.js';
export { type DrexTrainingOptions, trainDrex } from './drex/train.js';
export { formatLabel, type Label, labelFile, parseLabels, readLabels, type Turn, turnKey } from './labels.js';
export { findReferences } from './phrase-finder.js';
export type { Reference } from './reference.js';
export { parseTeacherReply, teacherPrompt, teacherReplySchema } from './teacher.js';
export { parseTurns, spoken, turnsToLabel } from './turns.js';

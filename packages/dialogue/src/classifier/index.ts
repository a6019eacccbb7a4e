export type { Columns, LabelledText, TextFile } from './examples.js';
export { type ClassifierRecipe, classifierRecipes } from './recipes.js';
export { type ClassifierOptions, trainClassifier } from './train.js';

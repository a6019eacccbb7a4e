export { type Columns, type LabelledText, readLabelledTexts, type TextFile } from './examples.js';
export { type ClassifierRecipe, classifierRecipes } from './recipes.js';
export { type ClassifierOptions, trainClassifier } from './train.js';

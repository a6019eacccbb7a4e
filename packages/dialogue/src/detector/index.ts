export type { Described, Detector, Found } from './detector.js';
export { type DetectorScores, evaluateDetector } from './evaluate.js';
export { type DetectorOptions, loadDetector } from './files.js';
export { type LabelledPicture, type LabelledPixels, type PictureSet, readPictures } from './pictures.js';
export { type DetectorRecipe, detectorRecipes } from './training/recipes.js';
export { type DetectorTraining, type DetectorValidation, trainDetector } from './training/train.js';

import { colours as colourWords, spellings } from '../language/vocabulary.js';

/** A label is colours, then a type, joined by underscores: `red_white_jacket_hanging`. */
export interface LabelParts {
  colours: string[];
  type: string;
}

/** The first paper's class for a prefab: the last word of each colour, then the type of asset. */
export function classOf({ color, type, assetType }: { color: string; type: string; assetType?: string }): string {
  return [...color.split(', ').map((colour) => colour.split(' ').at(-1)), assetType ?? type].join('_');
}

function isColour(word: string): boolean {
  const spelling = spellings.get(word) ?? word;
  // SIMMC lists "wooden" as a colour.
  return colourWords.has(spelling) || spelling === 'wood';
}

/** The last word always belongs to the type, so `orange` is a fruit. */
export function splitLabel(label: string): LabelParts {
  const words = label.split('_');
  const first = words.findIndex((word, at) => at === words.length - 1 || !isColour(word));
  return { colours: words.slice(0, first), type: words.slice(first).join('_') };
}

/** Ends in the noun, as the resolver expects: `grey_white_tshirt_folded` is a "folded grey and white tshirt". */
export function describeLabel(label: string): string {
  const { colours, type } = splitLabel(label);
  const [, noun, pose] = /^(.*?)(?:_(hanging|display|folded))?$/s.exec(type) as RegExpExecArray;
  const words = noun.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return [pose === 'folded' && pose, colours.join(' and '), words].filter(Boolean).join(' ');
}

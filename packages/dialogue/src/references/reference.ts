import * as v from 'valibot';

/** One thing, or kind of thing, that a message refers to. What the dialogue does not say is empty. */
export interface Reference {
  /** The item type: "jeans". */
  type: string;
  /** What it looks like: "light blue". */
  attributes: string;
  /** Where it is: "in the second cabinet". */
  position: string;
}

export const slots = ['type', 'attributes', 'position'] as const;

export const referenceLimits = { references: 8, slotLength: 200 } as const;

const slot = v.pipe(
  v.string('must be text'),
  v.maxLength(referenceLimits.slotLength, `is longer than the limit of ${referenceLimits.slotLength} characters`),
  v.transform((text) => text.trim().replace(/\s+/g, ' ')),
);

export const referencesSchema: v.GenericSchema<unknown, Reference[]> = v.pipe(
  v.array(v.object({ type: slot, attributes: slot, position: slot }, 'must be a reference'), 'must be a list'),
  v.maxLength(referenceLimits.references, `has more than ${referenceLimits.references} references`),
);

export function distinct(references: Reference[]): Reference[] {
  return [...new Map(references.map((each) => [JSON.stringify(each), each])).values()];
}

/** "light blue jeans in the second cabinet" */
export function referencePhrase({ type, attributes, position }: Reference): string {
  return [attributes, type || 'item', position].filter(Boolean).join(' ');
}

/** What a grounder reads for a whole turn: its phrases, with a full stop between them. */
export function referencesText(references: Reference[]): string {
  return references.map(referencePhrase).join('. ');
}

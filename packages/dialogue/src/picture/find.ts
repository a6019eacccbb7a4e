import { area, type Box, intersection, suppress } from '@deixis/models';
import type { SceneObject } from '../conversation.js';
import * as english from '../language/vocabulary.js';
import { splitWords } from '../language/words.js';
import type { Reference } from '../references/reference.js';
import type { Scored } from './windows.js';

/** What can be asked of one picture. */
export interface Eyes {
  ask(queries: string[]): Promise<Scored[]>;
  colours(boxes: Box[]): Promise<string[]>;
}

interface Sighting {
  noun: string;
  box: Box;
  score: number;
}

const MOST_KINDS = 8;
const MOST_OBJECTS = 100;
const LOWEST_SCORE = 0.03;
/** Scores vary widely between pictures and nouns, so a box must also reach this share of its kind's best. */
const SHARE_OF_BEST = 0.3;
/** A noun such as "dress" scores high on every garment. So nouns compete by score over this power of their best. */
const LEVELLING = 0.75;
const SAME_OBJECT_IOU = 0.3;
/** A box lies in another that covers this share of it. */
const INSIDE = 0.8;

/** References with one noun, in whatever number, are of one kind. "Item" is a kind only if there is no other. */
function nounsOf(references: Reference[]): string[] {
  const nouns = new Map<string, string>();
  for (const { type } of references) {
    const last = splitWords(type).at(-1);
    if (last && !english.genericNouns.has(last.stem) && !nouns.has(last.stem)) nouns.set(last.stem, type.toLowerCase());
  }
  return nouns.size > 0 ? [...nouns.values()].slice(0, MOST_KINDS) : ['item'];
}

function sightings(noun: string, { boxes, scores }: Scored): Sighting[] {
  const best = Math.max(...Array.from(scores));
  const least = Math.max(LOWEST_SCORE, SHARE_OF_BEST * best);
  return boxes.flatMap((box, at) =>
    scores[at] >= least && box[2] >= 1 && box[3] >= 1 ? [{ noun, box, score: scores[at] / best ** LEVELLING }] : [],
  );
}

/** A grounder also draws one box around a whole row of jackets. */
function isGroup(outer: Sighting, all: Sighting[]): boolean {
  const members = all.filter(
    (each) => each !== outer && each.noun === outer.noun && intersection(each.box, outer.box) > INSIDE * area(each.box),
  );
  return members.length > 1 && members.reduce((total, { score }) => total + score, 0) > outer.score;
}

/** Finds and describes the objects of each kind that `references` name, and numbers them from the left. */
export async function findObjects(references: Reference[], eyes: Eyes): Promise<SceneObject[]> {
  const nouns = nounsOf(references);
  // OWL-ViT scores a noun with no article several times lower.
  const results = await eyes.ask(nouns.map((noun) => `the ${noun}`));
  const seen = suppress(
    nouns.flatMap((noun, at) => sightings(noun, results[at])),
    SAME_OBJECT_IOU,
    MOST_OBJECTS,
  )
    .filter((each, _, all) => !isGroup(each, all))
    .sort((a, b) => a.box[0] - b.box[0]);
  const colours = await eyes.colours(seen.map(({ box }) => box));
  return seen.map(({ noun, box }, at) => ({
    id: at + 1,
    description: `${colours[at]} ${noun}`,
    box: box.map(Math.round) as Box,
  }));
}

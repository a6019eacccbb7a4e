import { type Box, iou, suppress } from '@deixis/models';
import type { SceneObject } from '../conversation.js';
import * as english from '../language/vocabulary.js';
import { splitWords } from '../language/words.js';
import type { Reference } from '../references/reference.js';

/** Every box that a grounder predicts for one query, with its score. */
export interface Scored {
  boxes: Box[];
  scores: ArrayLike<number>;
}

export type Ask = (queries: string[]) => Promise<Scored[]>;

interface Kind {
  noun: string;
  /** What the dialogue says that one of them looks like. */
  looks: Set<string>;
}

interface Sighting {
  kind: Kind;
  box: Box;
  score: number;
}

const MOST_KINDS = 8;
const MOST_LOOKS = 8;
const MOST_OBJECTS = 100;
const LOWEST_SCORE = 0.03;
/** Scores vary widely between pictures and nouns, so a box must also reach this share of its kind's best. */
const SHARE_OF_BEST = 0.3;
const SAME_OBJECT_IOU = 0.3;
const BASIC_COLOURS = 'black white grey brown red orange yellow green blue purple pink'.split(' ');
const ANYTHING = 'object';

const hasColour = (text: string): boolean => splitWords(text).some(({ stem }) => english.colours.has(stem));

/** References with one noun, in whatever number, are of one kind. "Item" is a kind only if there is no other. */
function kindsOf(references: Reference[]): Kind[] {
  const kinds = new Map<string, Kind>();
  for (const { type, attributes } of references) {
    const last = splitWords(type).at(-1);
    const stem = last && !english.genericNouns.has(last.stem) ? last.stem : ANYTHING;
    const kind = kinds.get(stem) ?? { noun: stem === ANYTHING ? stem : type.toLowerCase(), looks: new Set() };
    if (attributes && kind.looks.size < MOST_LOOKS) kind.looks.add(attributes.toLowerCase());
    kinds.set(stem, kind);
  }
  if (kinds.size > 1) kinds.delete(ANYTHING);
  return [...kinds.values()].slice(0, MOST_KINDS);
}

function sightings(kind: Kind, { boxes, scores }: Scored): Sighting[] {
  const least = Math.max(LOWEST_SCORE, SHARE_OF_BEST * Math.max(...Array.from(scores)));
  return boxes.flatMap((box, at) =>
    scores[at] >= least && box[2] >= 1 && box[3] >= 1 ? [{ kind, box, score: scores[at] }] : [],
  );
}

/** A grounder's boxes may depend on the query, so they are matched by overlap. */
function scoreAt(box: Box, { boxes, scores }: Scored): number {
  return Math.max(0, ...boxes.map((other, at) => (iou(box, other) > 0.7 ? scores[at] : 0)));
}

/** Gives each sighting the colour that scores best on it, and any other look that scores better than the noun alone. */
async function describe(kind: Kind, seen: Sighting[], ask: Ask): Promise<string[]> {
  const looks = [...new Set([...BASIC_COLOURS, ...kind.looks])];
  const results = await ask(looks.map((look) => `${look} ${kind.noun}`));
  return seen.map(({ box, score }) => {
    const ranked = looks
      .map((look, at) => ({ look, score: scoreAt(box, results[at]) }))
      .sort((a, b) => b.score - a.score);
    const others = ranked.filter((each) => !hasColour(each.look) && each.score > score);
    const colour = ranked.filter((each) => hasColour(each.look) && each.score > 0).slice(0, 1);
    return [...[...others, ...colour].map(({ look }) => look), kind.noun].join(' ');
  });
}

/** Finds and describes the objects of each kind that `references` name, and numbers them from the left. */
export async function findObjects(references: Reference[], ask: Ask): Promise<SceneObject[]> {
  const kinds = kindsOf(references);
  const results = await ask(kinds.map(({ noun }) => noun));
  const seen = suppress(
    kinds.flatMap((kind, at) => sightings(kind, results[at])),
    SAME_OBJECT_IOU,
    MOST_OBJECTS,
  );
  const objects: { description: string; box: Box }[] = [];
  for (const kind of kinds) {
    const own = seen.filter((each) => each.kind === kind);
    const descriptions = own.length > 0 ? await describe(kind, own, ask) : [];
    objects.push(...own.map(({ box }, at) => ({ description: descriptions[at], box: box.map(Math.round) as Box })));
  }
  return objects.sort((a, b) => a.box[0] - b.box[0]).map((object, at) => ({ id: at + 1, ...object }));
}

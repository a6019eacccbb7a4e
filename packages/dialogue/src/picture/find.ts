import { area, type Box, intersection, iou, suppress } from '@deixis/models';
import type { SceneObject } from '../conversation.js';
import * as english from '../language/vocabulary.js';
import { splitWords, type Word } from '../language/words.js';
import type { Reference } from '../references/reference.js';
import type { Scored } from './windows.js';

/** What can be asked of one picture. */
export interface Eyes {
  ask(queries: string[]): Promise<Scored[]>;
  colours(boxes: Box[]): Promise<string[]>;
}

interface Kind {
  noun: string;
  /** What the dialogue says that one of them looks like, apart from its colour and size: "striped". */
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
/** A box lies in another that covers this share of it. */
const INSIDE = 0.8;
const ANYTHING = 'item';

/** OWL-ViT scores a noun with no article several times lower. */
const query = (...words: string[]): string => ['the', ...words].join(' ');

function isLook({ stem, text }: Word): boolean {
  const { colours, shades, sizes, functionWords } = english;
  return ![colours, shades, sizes, functionWords].some((words) => words.has(stem) || words.has(text));
}

/** References with one noun, in whatever number, are of one kind. "Item" is a kind only if there is no other. */
function kindsOf(references: Reference[]): Kind[] {
  const kinds = new Map<string, Kind>();
  for (const { type, attributes } of references) {
    const last = splitWords(type).at(-1);
    const stem = last && !english.genericNouns.has(last.stem) ? last.stem : ANYTHING;
    const kind = kinds.get(stem) ?? { noun: stem === ANYTHING ? stem : type.toLowerCase(), looks: new Set() };
    for (const { surface } of splitWords(attributes).filter(isLook))
      if (kind.looks.size < MOST_LOOKS) kind.looks.add(surface);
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

/** A grounder also draws one box around a whole row of jackets. */
function isGroup(outer: Sighting, all: Sighting[]): boolean {
  const members = all.filter(
    (each) => each !== outer && each.kind === outer.kind && intersection(each.box, outer.box) > INSIDE * area(each.box),
  );
  return members.length > 1 && members.reduce((total, { score }) => total + score, 0) > outer.score;
}

/** A grounder's boxes may depend on the query, so they are matched by overlap. */
function scoreAt(box: Box, { boxes, scores }: Scored): number {
  return Math.max(0, ...boxes.map((other, at) => (iou(box, other) > 0.7 ? scores[at] : 0)));
}

/** For each sighting, the looks that score better on it than its noun alone. */
async function looksOf(seen: Sighting[], eyes: Eyes): Promise<string[][]> {
  const kinds = [...new Set(seen.map(({ kind }) => kind))];
  const asked = kinds.flatMap((kind) => [...kind.looks].map((look) => ({ kind, look })));
  const results = await eyes.ask(asked.map(({ kind, look }) => query(look, kind.noun)));
  return seen.map(({ kind, box, score }) =>
    asked.filter((each, at) => each.kind === kind && scoreAt(box, results[at]) > score).map(({ look }) => look),
  );
}

/** Finds and describes the objects of each kind that `references` name, and numbers them from the left. */
export async function findObjects(references: Reference[], eyes: Eyes): Promise<SceneObject[]> {
  const kinds = kindsOf(references);
  const results = await eyes.ask(kinds.map(({ noun }) => query(noun)));
  const seen = suppress(
    kinds.flatMap((kind, at) => sightings(kind, results[at])),
    SAME_OBJECT_IOU,
    MOST_OBJECTS,
  )
    .filter((each, _, all) => !isGroup(each, all))
    .sort((a, b) => a.box[0] - b.box[0]);
  const [looks, colours] = await Promise.all([looksOf(seen, eyes), eyes.colours(seen.map(({ box }) => box))]);
  return seen.map(({ kind, box }, at) => ({
    id: at + 1,
    description: [...looks[at], colours[at], kind.noun].join(' '),
    box: box.map(Math.round) as Box,
  }));
}

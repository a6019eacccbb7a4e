import type { Phrase } from '../language/phrases.js';
import * as english from '../language/vocabulary.js';
import type { Word } from '../language/words.js';
import { type Description, hasDigit, type Scene, type Thing } from './scene.js';

/** How a phrase's words agree with one description. All but `score` lie between −1 and 1. */
export interface Match {
  kind: number;
  /** The share of the phrase's colours that the object has, near colours counting half. */
  coloursSaid: number;
  /** The share of the object's colours that the phrase has. */
  coloursHad: number;
  firstColour: number;
  shade: number;
  /** Other words of the phrase that describe something in the scene: the share it has, and the share it lacks. */
  detailsHad: number;
  detailsLacked: number;
  /** The phrase gives one size, model or year, and the description another. */
  contradicted: boolean;
  score: number;
  /** Nothing that the phrase says speaks against the object. */
  consistent: boolean;
}

/** A phrase, sorted into what it says of an object. */
export interface Reading {
  noun: Word | undefined;
  colours: string[];
  shade: string | undefined;
  details: string[];
  /** Sizes, models and years. */
  codes: string[];
  /** The phrase ends in a noun that the scene's descriptions do not know. */
  foreign: boolean;
  /** The phrase says something that a description could confirm. */
  descriptive: boolean;
  match(thing: Thing): Match;
  bestScore: number;
  /** The objects that fit about as well as the best. */
  fitting: Thing[];
}

/** Scores this close are a tie: "blue jeans" fits light blue and dark blue jeans equally. */
const TIE = 0.3;

const share = (count: number, total: number): number => (total ? count / total : 0);

function colourOverlap(said: string[], had: Iterable<string>): number {
  const others = [...had];
  const credit = (colour: string): number =>
    others.includes(colour) ? 1 : others.some((other) => english.nearColours(colour, other)) ? 0.5 : 0;
  return share(
    said.reduce((sum, colour) => sum + credit(colour), 0),
    said.length,
  );
}

type Said = Pick<Reading, 'noun' | 'colours' | 'shade' | 'details' | 'codes'>;

function compare({ noun, colours, shade, details, codes }: Said, description: Description, scene: Scene): Match {
  const { stems } = description;
  const named = noun ? scene.kinship(noun, description) : 0;
  const kind = Math.max(named, noun && stems.has(noun.stem) ? 0.6 : 0);
  const coloursSaid = colourOverlap(colours, stems);
  const coloursHad = colourOverlap(description.colours, colours);
  const shaded = [...english.shades].some((word) => stems.has(word));
  const shadeAgrees = shade && shaded ? (stems.has(shade) ? 1 : -1) : 0;
  const had = details.filter((stem) => stems.has(stem)).length;
  // "The red kettle" may be one whose description gives no colour.
  const wrongColour = colours.length > 0 && coloursSaid === 0 && (description.colours.length > 0 || !(kind || had));
  const contradicted = description.numbered && codes.some((stem) => !stems.has(stem));
  const lacking = noun ? !kind : details.length > 0 && had === 0;
  return {
    kind,
    coloursSaid,
    coloursHad,
    firstColour: Number(colours.length > 0 && colours[0] === description.colours[0]),
    shade: shadeAgrees,
    detailsHad: share(had, details.length),
    detailsLacked: share(details.length - had, details.length),
    contradicted,
    score: 2.5 * kind + 2 * coloursSaid + 0.8 * coloursHad + 0.5 * shadeAgrees + had,
    consistent: !stems.size || !(lacking || wrongColour || contradicted),
  };
}

export function isStructural({ text, stem }: Word): boolean {
  return (
    english.genericNouns.has(stem) ||
    english.groupNouns.has(stem) ||
    english.ordinals.has(text) ||
    english.otherWords.has(text)
  );
}

export function read(
  { core, qualifiers, denied, count }: Pick<Phrase, 'core' | 'qualifiers' | 'denied' | 'count'>,
  scene: Scene,
): Reading {
  const noun = core.findLast((word) => scene.hasKind(word)) ?? core.findLast((word) => scene.namesKind(word));
  const stems = [...new Set([...core, ...qualifiers].filter((word) => word !== noun).map(({ stem }) => stem))];
  const coreColours = core.map(({ stem }) => stem).filter((stem) => english.colours.has(stem));
  const colours = coreColours.length ? coreColours : stems.filter((stem) => english.colours.has(stem));
  const details = [...core, ...qualifiers]
    .filter(
      (word) => word !== noun && scene.describes(word) && !isStructural(word) && !english.directions.has(word.text),
    )
    .map(({ stem }) => stem)
    .filter((stem) => !english.colours.has(stem) && !(colours.length && english.shades.has(stem)));
  const isCode = (word: Word): boolean =>
    hasDigit(word) && !english.ordinals.has(word.text) && english.numbers.get(word.text) !== count;
  const codes = core.filter(isCode).map(({ stem }) => stem);
  const said = { noun, colours, details, codes, shade: stems.find((stem) => english.shades.has(stem)) };
  const matches = new Map(scene.descriptions.map((text) => [text, compare(said, text, scene)]));
  const match = (thing: Thing): Match => matches.get(thing.description) as Match;
  const consistent = scene.things.filter(
    (thing) => match(thing).consistent && !denied.some(({ stem }) => thing.description.stems.has(stem)),
  );
  const bestScore = Math.max(0, ...(consistent.length ? consistent : scene.things).map((thing) => match(thing).score));
  const last = core.at(-1);
  const known = (word: Word): boolean =>
    isStructural(word) ||
    scene.describes(word) ||
    english.sizes.has(word.text) ||
    [english.colours, english.directions, english.numbers, english.extremes].some((words) => words.has(word.stem));
  return {
    ...said,
    foreign: !noun && !scene.blank && last !== undefined && !known(last),
    descriptive: noun !== undefined || colours.length > 0 || details.length > 0,
    match,
    bestScore,
    fitting: consistent.filter((thing) => match(thing).score >= bestScore - TIE),
  };
}

import type { Conversation } from '../conversation.js';
import {
  emptyNarrowing,
  exchangeFeatures,
  objectFeatures,
  phraseFeatures,
  turnFeatures,
} from '../grounding/features.js';
import { type History, readHistory, readUtterance } from '../grounding/history.js';
import { type Narrowing, narrowAll } from '../grounding/narrow.js';
import { Scene, type Thing } from '../grounding/scene.js';
import { placed, towards } from '../grounding/space.js';
import type { Lexicon } from '../language/lexicon.js';
import { splitWords, type Word } from '../language/words.js';

/** All that the network reads of one turn. */
export interface EncodedTurn {
  tokens: number[];
  /** Hashes of the message's word 1- to 3-grams. */
  ngrams: number[];
  exchange: number[];
  objects: EncodedObject[];
  /** Whether the literal reading leaves more objects than a phrase asks for. */
  literallyUnclear: boolean;
}

export interface EncodedObject {
  features: Float32Array;
  words: Word[];
  /** The tokens of the phrase that fits it best. */
  span: [number, number];
}

/** The encoder's window, in word pieces. */
export const MAX_TOKENS = 512;
export const OBJECT_FEATURES = 155;
export const EXCHANGE_FEATURES = 14;

/** FNV-1a. Stored weights depend on it, so it is fixed here. */
export function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  return value >>> 0;
}

export function hashNgrams(words: Word[], longest: number, prefix = ''): number[] {
  const texts = ['^', ...words.map(({ text }) => text), '$'];
  const hashes = new Set<number>();
  for (let length = 1; length <= longest; length++) {
    for (let at = 0; at + length <= texts.length; at++)
      hashes.add(hash(prefix + texts.slice(at, at + length).join(' ')));
  }
  return [...hashes];
}

/** Orders the phrases for one object: it takes its view from the first. */
function affinity(narrowing: Narrowing, history: History): (thing: Thing) => number {
  const { reading, directions, core } = narrowing.phrase;
  const [chosen, fitting] = [new Set(narrowing.chosen), new Set(narrowing.fitting)];
  return (thing) => {
    const { score, consistent } = reading.match(thing);
    const side = placed([thing]).flatMap(({ place }) => [...directions].map((way) => towards[way](place)));
    const words = reading.descriptive
      ? score - reading.bestScore + 0.2 * score
      : history.records.has(thing)
        ? -0.5
        : -3;
    return (
      words +
      Number(consistent) +
      (chosen.has(thing) ? 1.5 / Math.sqrt(chosen.size) : 0) +
      0.5 * Number(fitting.has(thing)) +
      2 * Number(narrowing.points) +
      0.5 * Number(core.length > 0) +
      0.2 * side.reduce((sum, value) => sum + value, 0)
    );
  };
}

export function encodeTurn({ objects, messages }: Conversation, lexicon: Lexicon): EncodedTurn {
  const last = messages.findLastIndex(({ role }) => role === 'user');
  const words = splitWords(messages[last].content);
  const tokens = [lexicon.frame[0]];
  const offsets = words.map((word) => tokens.push(...lexicon.pieces(word)) - lexicon.pieces(word).length);
  offsets.push(tokens.length);
  tokens.push(lexicon.frame[1]);
  if (tokens.length > MAX_TOKENS) {
    throw new Error(`messages[${last}].content: its ${tokens.length} tokens pass the limit of ${MAX_TOKENS}`);
  }

  const scene = new Scene(objects, lexicon);
  const earlier = messages.slice(0, last).filter(({ role }) => role !== 'system');
  const history = readHistory({ objects, messages: earlier }, scene);
  const utterance = readUtterance(words, scene);
  const narrowings = narrowAll(utterance, scene, history);
  const views = (narrowings.length ? narrowings : [emptyNarrowing(scene)]).map((narrowing) => ({
    phrase: narrowing.phrase,
    affinity: affinity(narrowing, history),
    describe: phraseFeatures(narrowing, scene, history),
  }));
  const exchange = exchangeFeatures(history, utterance).map(Number);
  const shared = [...exchange, ...turnFeatures(utterance, narrowings, scene, history)];
  const describe = objectFeatures(utterance, narrowings, scene, history);
  return {
    tokens,
    ngrams: hashNgrams(words, 3),
    exchange,
    literallyUnclear: narrowings.some(({ points, unclear }) => points && unclear),
    objects: scene.things.map((thing) => {
      const affinities = views.map((view) => view.affinity(thing));
      const view = views[affinities.indexOf(Math.max(...affinities))];
      return {
        features: Float32Array.from([...shared, ...describe(thing), ...view.describe(thing)], Number),
        words: thing.description.words,
        span: [offsets[view.phrase.start], offsets[view.phrase.end]],
      };
    }),
  };
}

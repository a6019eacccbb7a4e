import type { Conversation, Message } from '../conversation.js';
import {
  emptyNarrowing,
  exchangeFeatures,
  looseFeatures,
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

/** The message to resolve. */
export interface EncodedMessage {
  words: Word[];
  tokens: number[];
  /** Each word's first token, and last the closing token. */
  offsets: number[];
  earlier: Message[];
}

/** All that the network reads of one turn. */
export interface EncodedTurn extends EncodedMessage {
  objects: EncodedObject[];
  /** Whether the literal reading leaves more objects than a phrase asks for. */
  literallyUnclear: boolean;
}

export interface EncodedObject {
  features: Float32Array;
  words: Word[];
  /** The tokens of the phrase that fits it best. */
  span: [number, number];
  /** Higher for an object that the message is likelier to mean. */
  promise: number;
}

/** The encoder's window, in word pieces. */
export const MAX_TOKENS = 512;
export const OBJECT_FEATURES = 160;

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

export function encodeMessage({ messages }: Conversation, lexicon: Lexicon): EncodedMessage {
  const last = messages.findLastIndex(({ role }) => role === 'user');
  const words = splitWords(messages[last].content);
  const tokens = [lexicon.frame[0]];
  const offsets = words.map((word) => tokens.push(...lexicon.pieces(word)) - lexicon.pieces(word).length);
  offsets.push(tokens.length);
  tokens.push(lexicon.frame[1]);
  if (tokens.length > MAX_TOKENS) {
    throw new Error(`messages[${last}].content: its ${tokens.length} tokens pass the limit of ${MAX_TOKENS}`);
  }
  return { words, tokens, offsets, earlier: messages.slice(0, last).filter(({ role }) => role !== 'system') };
}

export function encodeTurn(conversation: Conversation, lexicon: Lexicon): EncodedTurn {
  const { objects } = conversation;
  const message = encodeMessage(conversation, lexicon);
  const { words, offsets, earlier } = message;
  const scene = new Scene(objects, lexicon);
  const history = readHistory({ objects, messages: earlier }, scene);
  const utterance = readUtterance(
    words.map((word) => scene.respelt(word)),
    scene,
  );
  const narrowings = narrowAll(utterance, scene, history);
  const views = (narrowings.length ? narrowings : [emptyNarrowing(scene)]).map((narrowing) => ({
    phrase: narrowing.phrase,
    affinity: affinity(narrowing, history),
    describe: phraseFeatures(narrowing, scene, history),
    loose: looseFeatures(narrowing, scene),
  }));
  const shared = [...exchangeFeatures(history, utterance), ...turnFeatures(utterance, narrowings, scene, history)];
  const describe = objectFeatures(utterance, narrowings, scene, history);
  return {
    ...message,
    literallyUnclear: narrowings.some(({ points, unclear }) => points && unclear),
    objects: scene.things.map((thing) => {
      const affinities = views.map((view) => view.affinity(thing));
      const promise = Math.max(...affinities);
      const view = views[affinities.indexOf(promise)];
      return {
        features: new Float32Array(shared.concat(describe(thing), view.describe(thing), view.loose(thing)) as number[]),
        words: thing.description.words,
        span: [offsets[view.phrase.start], offsets[view.phrase.end]],
        promise,
      };
    }),
  };
}

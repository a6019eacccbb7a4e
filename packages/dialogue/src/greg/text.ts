import type { Encoding, Tokenizer, TrainableGrounder } from '@deixis/models';
import { referencesText } from '../references/reference.js';
import type { GroundingTurn } from './turns.js';

export const setUps = ['modular', 'end-to-end'] as const;
export type SetUp = (typeof setUps)[number];

type Wording = Pick<GroundingTurn, 'messages' | 'references'>;

/** A grounder, with what turns a dialogue into its input. */
export interface Reader {
  model: Pick<TrainableGrounder, 'normalizeText' | 'maxTrainingTokens'>;
  tokenizer: Tokenizer;
  setUp: SetUp;
}

export interface TurnText {
  encoding: Encoding;
  /** The places of the tokens that refer: the references, or the last message. */
  tokens: number[];
}

/** A turn whose extractor found nothing still has to be asked something. */
const ANYTHING = [{ type: '', attributes: '', position: '' }];

/** What the grounder reads, in pieces of which the last one refers. */
export function piecesOf({ messages, references }: Wording, setUp: SetUp): string[] {
  if (setUp === 'modular') return [referencesText(references?.length ? references : ANYTHING)];
  return messages.map(({ role, content }) => `${role === 'user' ? 'User' : 'System'}: ${content}`);
}

/** A dialogue that does not fit loses its oldest messages; a last piece that does not fit alone loses its end. */
export function encodeTurn({ model, tokenizer, setUp }: Reader, turn: Wording, mirrored = false): TurnText {
  const pieces = piecesOf(turn, setUp).map((piece) => model.normalizeText(mirrored ? mirror(piece) : piece));
  const { before, after } = tokenizer.frame;
  const maxLength = model.maxTrainingTokens;
  const lengthOf = (kept: string[]): number => tokenizer.tokenize(kept.join(' ')).length;
  while (pieces.length > 1 && before + lengthOf(pieces) + after > maxLength) pieces.shift();
  const encoding = tokenizer.encode(pieces.join(' '), { maxLength, truncation: true });
  const first = before + lengthOf(pieces.slice(0, -1));
  return { encoding, tokens: Array.from({ length: encoding.ids.length - after - first }, (_, at) => first + at) };
}

function mirror(text: string): string {
  return text.replace(/\b(left|right)(?=\b|most\b)/gi, (side) => (side.toLowerCase() === 'left' ? 'right' : 'left'));
}

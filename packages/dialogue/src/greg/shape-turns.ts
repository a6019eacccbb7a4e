/** Generated dialogues about generated scenes, small enough for a grounder to learn from nothing in minutes. */
import type { Message } from '../conversation.js';
import { shapeColours, shapeScene } from '../detector/shapes.js';
import { Random } from '../random.js';
import type { GroundingTurn, Turns } from './turns.js';

/** Either part may go unsaid. */
interface Kind {
  colour?: string;
  type?: string;
}

const TYPES = ['square', 'triangle'] as const;
const SCENE = { width: 32, height: 32, objects: [2, 4], sides: [8, 13], types: TYPES } as const;
const SPLITS = ['train', 'dev', 'test'] as const;
const ABSENT_SHARE = 0.05;

const named = ({ colour, type = 'item' }: Kind): string => (colour ? `${colour} ${type}` : type);

/** Each gives the user's and the assistant's messages in turn. All name a kind that is not meant, too. */
const SCRIPTS: ((meant: Kind, other: Kind, ask: string) => string[])[] = [
  (meant, other, ask) => [`Any ${named(other)}?`, 'Sold out.', `${ask} the ${named(meant)}?`],
  (meant, other, ask) => [`Any ${named(other)}?`, `Try the ${named(meant)}.`, `${ask} that?`],
  (meant, other, ask) => ['Any ideas?', `The ${named(meant)} or the ${named(other)}.`, `${ask} the first?`],
  (meant, other, ask) => ['Any ideas?', `The ${named(other)} or the ${named(meant)}.`, `${ask} the second?`],
  (meant, other, ask) =>
    meant.colour
      ? [`Any ${named({ ...meant, colour: other.colour })}?`, 'Sold out.', `${ask} the ${meant.colour} one?`]
      : [`Any ${named(meant)}?`, `Yes, and a ${named(other)}.`, `${ask} what I asked for?`],
];
const QUESTIONS = ['How much is', 'Who makes', 'Can I see'];

function shapeTurn(seed: number): GroundingTurn {
  const { objects, ...image } = shapeScene(2 * seed, SCENE);
  const random = new Random(2 * seed + 1);
  const invented = (): Kind => ({ colour: random.pick(shapeColours), type: random.pick(TYPES) });
  const { colour, type } = random.chance(ABSENT_SHARE) ? invented() : random.pick(objects);
  const meant: Kind = random.pick([{ colour, type }, { colour, type }, { colour }, { colour }, { type }]);
  const rivals = objects.filter((object) => object.colour !== colour);
  const other = rivals.length > 0 ? random.pick(rivals) : invented();
  const messages = random
    .pick(SCRIPTS)(meant, other, random.pick(QUESTIONS))
    .map((content, at): Message => ({ role: at % 2 ? 'assistant' : 'user', content }));
  const fitting = objects.filter(
    (object) => object.colour === (meant.colour ?? object.colour) && object.type === (meant.type ?? object.type),
  );
  return {
    messages,
    references: [{ type: meant.type ?? '', attributes: meant.colour ?? '', position: '' }],
    boxes: fitting.map(({ box }) => box),
    objects: objects.map(({ box }) => box),
    image,
  };
}

/** No two turns share a seed, within a split or across them. The references are the generator's own, so exact. */
export function shapeTurns(split: (typeof SPLITS)[number], count: number): Turns {
  return {
    count,
    skipped: 0,
    labelledBy: [],
    identity: ['shapes', split, count],
    at: async (index) => shapeTurn(index * SPLITS.length + SPLITS.indexOf(split)),
  };
}

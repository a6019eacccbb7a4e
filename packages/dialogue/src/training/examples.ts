import type { Conversation, Message, ObjectId } from '../conversation.js';
import type { Folder } from '../folder.js';
import { type Dialogue, type Exchange, readDialogues, type Split } from '../simmc/dialogues.js';
import { readScenes, type Scenes, turnAt } from '../simmc/scenes.js';
import { weakLabeller } from './weak-labels.js';

/** A turn and its labels. A missing label costs no loss. */
export interface Example {
  turn: Conversation;
  /** SIMMC 2.0's label: the assistant asked for clarification. */
  ambiguous?: boolean;
  referents?: ObjectId[];
  /** SIMMC 2.1's label, on ambiguous turns. */
  candidates?: ObjectId[];
  /** More objects fit than the message asks for. */
  unclear?: boolean;
  /** The referents of a clear message, or the objects that fit an unclear one. */
  fits?: ObjectId[];
  /** The labels follow from how the example was made. */
  exact?: boolean;
}

export const lastMessage = ({ turn }: Example): string => turn.messages[turn.messages.length - 1].content;

/** Kinds of example, which a recipe mixes in its own proportions. */
export const sources = ['gold', 'weak', 'empty', 'candidates'] as const;
export type Source = (typeof sources)[number];

export interface SimmcExamples {
  training: Record<Source, Example[]>;
  /** The turns that have SIMMC's ambiguity label. */
  judged: Example[];
  /** Exchanges, and the user's act in each. */
  acts: { messages: Message[]; act: string }[];
  validation: Example[];
}

/** One dialogue in this many is held out of each split. */
export type HoldOut = Record<Exclude<Split, 'devtest'>, number>;

function sourceOf({ referents }: Example, gold: boolean): Source | undefined {
  if (referents?.length) return gold ? 'gold' : 'weak';
  return referents && 'empty';
}

/** The labels of a SIMMC 2.0 turn. `guess` supplies referents where the file has none. */
function referenceExample(
  dialogue: Dialogue,
  position: number,
  scenes: Scenes,
  guess: (exchange: Exchange) => number[] | undefined,
): Example {
  const exchange = dialogue.exchanges[position];
  const { ambiguous } = exchange;
  // The reply to the user's clarification shows what an ambiguous turn meant.
  const answer: Exchange | undefined = dialogue.exchanges[position + Number(ambiguous === true)];
  const guessed = answer && guess(answer);
  // Every turn with an ambiguity label refers to something.
  const referents = exchange.referents ?? (ambiguous === undefined || guessed?.length ? guessed : undefined);
  const clear = referents && { unclear: false, fits: referents };
  return { turn: turnAt(dialogue, position, scenes), ambiguous, referents, ...clear };
}

function candidateExamples(dialogue: Dialogue, scenes: Scenes): Example[] {
  return dialogue.exchanges.flatMap(({ candidates }, position) => {
    if (!candidates) return [];
    const turn = turnAt(dialogue, position, scenes);
    // "All items" marks any pronoun, even one whose referent is plain from the turn before.
    const telling = candidates.length > 1 && candidates.length < turn.objects.length;
    return [{ turn, candidates, ...(telling && { unclear: true, fits: candidates }) }];
  });
}

/** Reads train and dev, never devtest, and splits both by dialogue. */
export async function readExamples(data: Folder, holdOut: HoldOut, seed: number): Promise<SimmcExamples> {
  const read = async (version: '2.0' | '2.1'): Promise<{ dialogue: Dialogue; held: boolean }[]> => {
    const parts = (['train', 'dev'] as const).map(async (split) =>
      (await readDialogues(data, version, split)).map((dialogue) => ({
        dialogue,
        held: dialogue.origin % holdOut[split] === 0,
      })),
    );
    return (await Promise.all(parts)).flat();
  };
  const [original, reworded] = [await read('2.0'), await read('2.1')];
  const scenes = await readScenes(
    data,
    [...original, ...reworded].map(({ dialogue }) => dialogue),
    'catalogue',
  );
  const exchanges = original.flatMap(({ dialogue, held }) => (held ? [] : dialogue.exchanges));
  const guess = weakLabeller(
    exchanges.filter(({ referents }) => referents),
    seed,
  );

  const training: SimmcExamples['training'] = { gold: [], weak: [], empty: [], candidates: [] };
  const [judged, validation]: Example[][] = [[], []];
  for (const { dialogue, held } of original) {
    dialogue.exchanges.forEach(({ referents }, position) => {
      // Validation uses no guessed label.
      const example = referenceExample(dialogue, position, scenes, held ? () => undefined : guess);
      const source = sourceOf(example, referents !== undefined);
      const labelled = example.ambiguous !== undefined;
      if (held && (source || labelled)) validation.push(example);
      if (!held && source) training[source].push(example);
      if (!held && labelled) judged.push(example);
    });
  }
  for (const { dialogue, held } of reworded) {
    (held ? validation : training.candidates).push(...candidateExamples(dialogue, scenes));
  }
  const acts = exchanges.flatMap(({ user, reply = '', replyObjects, act }) => {
    const messages: Message[] = [
      { role: 'user', content: user },
      { role: 'assistant', content: reply, objects: replyObjects },
    ];
    return act ? [{ messages, act }] : [];
  });
  return { training, judged, acts, validation };
}

import type { ModelSource } from '@deixis/models';
import type { Folder } from '../folder.js';
import type { RunOptions } from '../loop/train.js';
import { type Dialogue, dialogueFile, type Exchange, readDialogues } from '../simmc/dialogues.js';
import { type Turn, viewOf } from '../simmc/system.js';
import { weakLabeller } from '../training/weak-labels.js';

export interface SystemOptions<Recipe, Scores> extends RunOptions<Scores> {
  /** SIMMC, in its official layout. Only train and dev are read. */
  data: Folder;
  recipe: Recipe;
  /** Where to find the recipe's encoder, if not on the hub. */
  encoder?: ModelSource | Folder;
}

/** A turn, and its exchange with the labels and the reply, which only training reads. */
export interface LabelledTurn {
  turn: Turn;
  exchange: Exchange;
}

export type Sets = Record<'training' | 'validation', LabelledTurn[]>;

function labelledTurns(dialogues: Dialogue[], label: 'ambiguous' | 'referents'): LabelledTurn[] {
  return dialogues.flatMap((dialogue) =>
    dialogue.exchanges.flatMap((exchange, at) =>
      exchange[label] === undefined ? [] : [{ turn: viewOf(dialogue, at), exchange }],
    ),
  );
}

/** Train to learn from and dev to validate on, as the paper has them. */
export async function officialSets(data: Folder, label: 'ambiguous' | 'referents'): Promise<Sets> {
  const read = async (split: 'train' | 'dev'): Promise<LabelledTurn[]> => {
    const turns = labelledTurns(await readDialogues(data, '2.0', split), label);
    if (turns.length) return turns;
    const advice =
      label === 'referents' && split === 'train' ? '. A recipe with holdOut, such as "small", learns from dev' : '';
    throw new Error(`${dialogueFile('2.0', split)} has no turn with the label "${label}"${advice}`);
  };
  return { training: await read('train'), validation: await read('dev') };
}

/**
 * With `holdOut`, for a copy of SIMMC whose train split lacks referents: one dev dialogue in so many validates.
 * The others are learnt, along with the train turns whose referents their reply gives away.
 */
export async function referentSets(
  data: Folder,
  { holdOut, seed }: { holdOut: number | null; seed: number },
): Promise<Sets> {
  if (holdOut === null) return officialSets(data, 'referents');
  const [train, dev] = [await readDialogues(data, '2.0', 'train'), await readDialogues(data, '2.0', 'dev')];
  const part = (held: boolean): LabelledTurn[] =>
    labelledTurns(
      dev.filter(({ origin }) => (origin % holdOut === 0) === held),
      'referents',
    );
  const [gold, validation] = [part(false), part(true)];
  if (!gold.length || !validation.length)
    throw new Error(`${dialogueFile('2.0', 'dev')} has too few dialogues to hold one in ${holdOut} out`);
  const guess = weakLabeller(
    gold.map(({ exchange }) => exchange),
    seed,
  );
  const guessed = train.map((dialogue) => ({
    ...dialogue,
    exchanges: dialogue.exchanges.map((exchange, at) => {
      const hasContext = dialogue.exchanges[at - 1]?.replyObjects !== undefined;
      return { ...exchange, referents: exchange.referents ?? (hasContext ? guess(exchange) : undefined) };
    }),
  }));
  return { training: [...gold, ...labelledTurns(guessed, 'referents')], validation };
}

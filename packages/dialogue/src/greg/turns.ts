import type { Pixels } from '@deixis/models';
import type { Box, Message } from '../conversation.js';
import { IMAGE_FOLDERS, imageNameOf, sceneImage } from '../detector/simmc-images.js';
import type { Folder } from '../folder.js';
import { labelFile, readLabels, turnKey } from '../references/labels.js';
import type { Reference } from '../references/reference.js';
import { readDialogues, type Split } from '../simmc/dialogues.js';
import { readScenes, turnAt } from '../simmc/scenes.js';

/** A user's message, last in `messages`, with all that it may mean in a picture. */
export interface GroundingTurn {
  messages: Message[];
  /** What the modular set-up reads instead. */
  references?: Reference[];
  boxes: Box[];
  /** Every object in the picture, which only baselines may see. */
  objects: Box[];
  image: Blob | Pixels;
}

/** Turns that are read or made one at a time, since their pictures would not all fit in memory. */
export interface Turns {
  count: number;
  /** Those left out, because their picture is absent. */
  skipped: number;
  /** The models that wrote the references. */
  labelledBy: string[];
  /** JSON that tells these turns from others. */
  identity: unknown;
  at(index: number): Promise<GroundingTurn>;
}

export interface SimmcTurnOptions {
  /** A folder that `deixis label` wrote. */
  labels?: Folder;
  limit?: number;
}

/** A candidate with no box in the turn's scene can never be found, and so counts as a miss. */
const UNPLACED: Box = [0, 0, 0, 0];

/** SIMMC 2.1's ambiguous turns. */
export async function simmcTurns(data: Folder, split: Split, options: SimmcTurnOptions = {}): Promise<Turns> {
  const { labels: folder, limit = Number.POSITIVE_INFINITY } = options;
  const labels = folder && (await readLabels(folder, split));
  const ambiguous = (await readDialogues(data, '2.1', split)).flatMap((dialogue) =>
    dialogue.exchanges.flatMap((exchange, position) => (exchange.candidates ? [{ dialogue, position, exchange }] : [])),
  );
  const pictured = new Map<string, boolean>();
  const kept: typeof ambiguous = [];
  let skipped = 0;
  for (const turn of ambiguous) {
    if (kept.length >= limit) break;
    const { scene } = turn.exchange;
    if (!pictured.has(scene)) pictured.set(scene, (await sceneImage(data, scene)) !== undefined);
    if (pictured.get(scene)) kept.push(turn);
    else skipped++;
  }
  if (kept.length === 0) {
    throw new Error(`${data.name} has no picture for any ambiguous turn of ${split}, in ${IMAGE_FOLDERS.join(', ')}`);
  }

  const dialogues = kept.map(({ dialogue }) => dialogue);
  const scenes = await readScenes(data, dialogues, 'none');
  const labellers = new Set<string>();
  const turns = kept.map(({ dialogue, position, exchange: { index, candidates, scene } }) => {
    const { objects = [], messages } = turnAt(dialogue, position, scenes);
    const label = labels?.get(turnKey({ dialogue: dialogue.id, turn: index }));
    if (folder && !label) {
      throw new Error(
        `${labelFile(split)} in ${folder.name} has no label for turn ${index} of dialogue ${dialogue.id}`,
      );
    }
    if (label) labellers.add(label.model);
    return {
      scene,
      messages: messages.map(({ role, content }) => ({ role, content })),
      references: label?.references,
      boxes: [...new Set(candidates)].map((id) => objects.find((object) => object.id === id)?.box ?? UNPLACED),
      objects: objects.flatMap(({ box }) => (box ? [box] : [])),
    };
  });
  // Turns with one picture come together and share one Blob, which lets a resolver encode it once.
  turns.sort((a, b) => imageNameOf(a.scene).localeCompare(imageNameOf(b.scene), 'en'));
  let last: { name: string; image: Blob } | undefined;
  return {
    count: turns.length,
    skipped,
    labelledBy: [...labellers],
    identity: turns,
    async at(index) {
      const { scene, ...turn } = turns[index];
      if (last?.name === imageNameOf(scene)) return { ...turn, image: last.image };
      const bytes = await sceneImage(data, scene);
      if (!bytes) throw new Error(`${data.name} no longer has the picture of ${scene}`);
      last = { name: imageNameOf(scene), image: new Blob([bytes as Uint8Array<ArrayBuffer>]) };
      return { ...turn, image: last.image };
    },
  };
}

import * as v from 'valibot';
import { decodeText, parseJson, validate } from '../folder.js';
import { annotation, type Dialogue, type Exchange, objectIds } from './dialogues.js';

/** What a system says of one turn. */
export type Prediction = Partial<Pick<Exchange, 'ambiguous' | 'referents' | 'candidates'>>;
export type Predictions = Map<Exchange, Prediction>;

export interface PredictionFile {
  name: string;
  bytes: Uint8Array;
}

const listedTurn = v.object({
  turn_id: v.number(),
  disambiguation_label: v.optional(v.union([v.picklist([0, 1]), v.boolean()], 'must be 0 or 1')),
  disambiguation_candidates: v.optional(objectIds),
});
const listed = v.array(v.object({ dialog_id: v.number(), predictions: v.array(listedTurn) }));
const shapedTurn = v.object({ transcript_annotated: annotation });
const shaped = v.object({
  dialogue_data: v.array(v.object({ dialogue_idx: v.optional(v.number()), dialogue: v.array(shapedTurn) })),
});

/** The stand-alone format: turns are named by their ids, and any may be left out. */
function fromList(value: unknown, name: string, dialogues: Dialogue[]): Predictions {
  const byId = new Map(dialogues.map(({ id, exchanges }) => [id, exchanges]));
  const predictions: Predictions = new Map();
  for (const { dialog_id, predictions: turns } of validate(listed, value, name)) {
    for (const { turn_id, disambiguation_label: label, disambiguation_candidates: candidates } of turns) {
      const exchange = byId.get(dialog_id)?.find(({ index }) => index === turn_id);
      const place = `turn ${turn_id} of dialogue ${dialog_id}`;
      if (!exchange) throw new Error(`${name}: this split has no ${place}`);
      if (predictions.has(exchange)) throw new Error(`${name}: ${place} is predicted twice`);
      predictions.set(exchange, { ambiguous: label === undefined ? undefined : Boolean(label), candidates });
    }
  }
  return predictions;
}

function byPosition(predictions: Prediction[], name: string, dialogues: Dialogue[]): Predictions {
  const exchanges = dialogues.flatMap((dialogue) => dialogue.exchanges);
  if (predictions.length !== exchanges.length) {
    throw new Error(`${name} predicts ${predictions.length} turns, but this split has ${exchanges.length}`);
  }
  return new Map(exchanges.map((exchange, at) => [exchange, predictions[at]]));
}

/** JSON in the shape of the data set. */
function fromDataset(value: unknown, name: string, dialogues: Dialogue[]): Predictions {
  const { dialogue_data: predicted } = validate(shaped, value, name);
  predicted.forEach(({ dialogue_idx: id, dialogue }, at) => {
    const gold: Dialogue | undefined = dialogues[at];
    if (gold && (gold.id !== (id ?? gold.id) || gold.exchanges.length !== dialogue.length)) {
      const expected = `dialogue ${gold.id}, of ${gold.exchanges.length} turns`;
      throw new Error(`${name}: dialogue_data[${at}]: turns align by position, and this split has ${expected}, there`);
    }
  });
  const turns = predicted.flatMap(({ dialogue }) => dialogue.map((turn) => turn.transcript_annotated));
  const predictions = turns.map(({ act_attributes, disambiguation_candidates: candidates }) => ({
    referents: act_attributes?.objects,
    candidates,
  }));
  return byPosition(predictions, name, dialogues);
}

/** One generated line per turn: `… => Belief State : ACT [ slots ] (requests) < objects > | candidates | <EOB> …`. */
export function fromLine(line: string): Prediction {
  const parts = line.split('=> Belief State :');
  const beliefs = parts[parts.length - 1].split('<EOB>');
  // As in the official scorer, a malformed line predicts nothing.
  const belief = parts.length <= 2 && beliefs.length === 2 ? beliefs[0] : '';
  const ids = (pattern: RegExp): number[] => (pattern.exec(belief)?.[1].match(/\d+/g) ?? []).map(Number);
  return { referents: ids(/\)\s*<([^<>]*)>/), candidates: ids(/>\s*\|([^|]*)\|/) };
}

/** Reads any of the official formats. A `.txt` file holds lines; any other, JSON. */
export function readPredictions({ name, bytes }: PredictionFile, dialogues: Dialogue[]): Predictions {
  const text = decodeText(bytes, name);
  if (/\.txt$/i.test(name))
    return byPosition(
      text
        .trimEnd()
        .split(/\r\n?|\n/)
        .map(fromLine),
      name,
      dialogues,
    );
  const value = parseJson(text, name);
  return (Array.isArray(value) ? fromList : fromDataset)(value, name, dialogues);
}

/** The official submission for one label: data-set-shaped for referents, and the stand-alone list otherwise. */
export function writeSubmission(label: keyof Prediction, dialogues: Dialogue[], predictions: Predictions): string {
  const shapedEntry = (exchange: Exchange): unknown => {
    const objects = predictions.get(exchange)?.referents ?? [];
    const transcript_annotated = { act: '', act_attributes: { slot_values: {}, request_slots: [], objects } };
    return { turn_idx: exchange.index, transcript_annotated };
  };
  const listedEntry = (exchange: Exchange): unknown[] => {
    const value = predictions.get(exchange)?.[label];
    if (value === undefined) return [];
    const field = Array.isArray(value) ? { disambiguation_candidates: value } : { disambiguation_label: Number(value) };
    return [{ turn_id: exchange.index, ...field }];
  };
  const submission =
    label === 'referents'
      ? {
          dialogue_data: dialogues.map(({ id, exchanges }) => ({
            dialogue_idx: id,
            dialogue: exchanges.map(shapedEntry),
          })),
        }
      : dialogues.map(({ id, exchanges }) => ({ dialog_id: id, predictions: exchanges.flatMap(listedEntry) }));
  return `${JSON.stringify(submission)}\n`;
}

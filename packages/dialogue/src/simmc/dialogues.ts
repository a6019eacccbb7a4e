import * as v from 'valibot';
import { type Folder, readJson } from '../folder.js';

export const splits = ['train', 'dev', 'devtest'] as const;
export type Split = (typeof splits)[number];
export type SimmcVersion = '2.0' | '2.1';

/** One user message and the reply to it. A label that the file lacks is `undefined`. */
export interface Exchange {
  index: number;
  user: string;
  reply: string | undefined;
  replyObjects: number[] | undefined;
  ambiguous: boolean | undefined;
  referents: number[] | undefined;
  candidates: number[] | undefined;
  /** The user's dialogue act, such as `REQUEST:COMPARE`, with the slots that it fills and asks for. */
  act: string | undefined;
  slots: Record<string, unknown> | undefined;
  requests: string[] | undefined;
  scene: string;
}

export interface Dialogue {
  id: number;
  /** Shared by the excerpts of one dialogue, so that a split keeps them together. */
  origin: number;
  domain: string | undefined;
  exchanges: Exchange[];
}

export const objectIds = v.array(v.number());
const label = v.optional(v.picklist([0, 1]));
export const annotation = v.object({
  act_attributes: v.optional(v.object({ objects: v.optional(objectIds) })),
  disambiguation_label: label,
  disambiguation_candidates: v.optional(objectIds),
});
const userAnnotation = v.object({
  ...annotation.entries,
  act: v.optional(v.string()),
  act_attributes: v.optional(
    v.object({
      objects: v.optional(objectIds),
      slot_values: v.optional(v.record(v.string(), v.unknown())),
      request_slots: v.optional(v.array(v.string())),
    }),
  ),
});
const turn = v.object({
  turn_idx: v.number(),
  transcript: v.string(),
  system_transcript: v.optional(v.string()),
  transcript_annotated: v.optional(userAnnotation),
  system_transcript_annotated: v.optional(annotation),
  disambiguation_label: label,
});
const dialogue = v.object({
  dialogue_idx: v.number(),
  domain: v.optional(v.string()),
  scene_ids: v.pipe(
    v.record(v.string(), v.string()),
    v.check((scenes) => '0' in scenes, 'has no scene for turn 0'),
  ),
  dialogue: v.array(turn),
});
const file = v.object({ version: v.optional(v.unknown()), dialogue_data: v.array(dialogue) });

function toExchange(raw: v.InferOutput<typeof turn>, position: number, scenes: Record<string, string>): Exchange {
  const label = raw.disambiguation_label ?? raw.transcript_annotated?.disambiguation_label;
  const sceneStarts = Object.keys(scenes).map(Number);
  return {
    index: raw.turn_idx,
    user: raw.transcript,
    reply: raw.system_transcript,
    replyObjects: raw.system_transcript_annotated?.act_attributes?.objects,
    ambiguous: label === undefined ? undefined : label === 1,
    referents: raw.transcript_annotated?.act_attributes?.objects,
    candidates: label === 1 ? raw.transcript_annotated?.disambiguation_candidates : undefined,
    act: raw.transcript_annotated?.act,
    slots: raw.transcript_annotated?.act_attributes?.slot_values,
    requests: raw.transcript_annotated?.act_attributes?.request_slots,
    scene: scenes[Math.max(...sceneStarts.filter((start) => start <= position))],
  };
}

export function dialogueFile(version: SimmcVersion, split: Split): string {
  return version === '2.0' ? `simmc2_dials_dstc10_${split}.json` : `simmc2.1_dials_dstc11_${split}.json`;
}

export async function readDialogues(data: Folder, version: SimmcVersion, split: Split): Promise<Dialogue[]> {
  const parsed = await readJson(data, dialogueFile(version, split), file);
  const excerpt = parsed.version === 'excerpts';
  return parsed.dialogue_data.map(({ dialogue_idx: id, domain, dialogue, scene_ids }) => ({
    id,
    domain,
    origin: excerpt ? Math.floor(id / 10) : id,
    exchanges: dialogue.map((raw, position) => toExchange(raw, position, scene_ids)),
  }));
}

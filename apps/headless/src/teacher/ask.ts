import type { Label, Turn } from '@deixis/dialogue';
import pLimit from 'p-limit';
import { messageOf } from '../hosts/host.js';
import { BadReply, type Teacher } from './client.js';

export interface AskOptions {
  concurrency: number;
  signal: AbortSignal;
  onLabel(label: Label): void;
  onFailure(message: string): void;
}

/** So many bad replies in a row mean that the endpoint or the request is at fault, not the turns. */
const FAILURES_IN_A_ROW = 10;

/** Asks once about each turn. After an abort or a fault of the endpoint it starts no more, but keeps the replies under way. */
export async function askAbout(
  turns: Turn[],
  teacher: Teacher,
  { concurrency, signal, onLabel, onFailure }: AskOptions,
): Promise<void> {
  let fatal: unknown;
  let inARow = 0;
  await pLimit(concurrency).map(turns, async (turn) => {
    if (fatal || signal.aborted) return;
    try {
      onLabel({ ...turn, ...(await teacher(turn.messages)) });
      inARow = 0;
    } catch (error) {
      if (!(error instanceof BadReply)) fatal ??= error;
      else if (++inARow >= FAILURES_IN_A_ROW)
        fatal ??= new Error(`${inARow} replies in a row were of no use: ${messageOf(error)}`);
      else onFailure(`Dialogue ${turn.dialogue}, turn ${turn.turn}: ${messageOf(error)}`);
    }
  });
  if (fatal) throw fatal;
}

import { loadDrex, type Turn } from '@deixis/dialogue';
import type { Host } from '../hosts/host.js';

const TURNS_PER_PART = 64;

export default async function label(host: Host, { turns }: { turns: Turn[] }): Promise<null> {
  const model = host.folder('student');
  const drex = await loadDrex({ runtime: await host.runtime(), model });
  for (let done = 0; done < turns.length; done += TURNS_PER_PART) {
    host.progress({ label: 'Labelling', done, total: turns.length });
    const part = turns.slice(done, done + TURNS_PER_PART);
    const references = await drex.extract(part.map(({ messages }) => messages));
    await host.emit(part.map((turn, at) => ({ ...turn, references: references[at], model: model.name })));
  }
  return null;
}

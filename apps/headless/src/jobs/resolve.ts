import {
  type Answer,
  type BareConversation,
  type Conversation,
  loadDrex,
  loadResolver,
  parseConversation,
  type Reference,
} from '@deixis/dialogue';
import { type Host, messageOf } from '../hosts/host.js';
import { loadOptions } from './texts.js';

/** A conversation up to some point, with any objects that were seen, and the answer about its last user message. */
export interface Moment {
  conversation: Pick<Conversation, 'objects' | 'messages'>;
  answer: Answer;
}

/** What a conversation needs if its picture must be looked at. */
export interface Looking {
  /** A data URL. */
  image: string;
  /** The keys of the models that were granted. */
  models: string[];
  /** From a teacher. */
  references?: Reference[];
}

export interface ResolveInput {
  /** Names the file in errors. */
  source: string;
  conversations: unknown[];
  looking?: Looking;
}

export function parseFile(value: unknown, source: string): Conversation | BareConversation {
  try {
    return parseConversation(value);
  } catch (error) {
    throw new Error(`${source}: ${messageOf(error)}`);
  }
}

export default async function resolve(host: Host, { source, conversations, looking }: ResolveInput): Promise<Moment[]> {
  const parsed = conversations.map((value) => parseFile(value, source));
  const runtime = await host.runtime();
  const [detector, grounder, student] = ['detector', 'grounder', 'student'].map((key) =>
    looking?.models.includes(key) ? host.folder(key) : undefined,
  );
  const resolver = await loadResolver({ runtime, model: host.folder('model') });
  const drex = student && (await loadDrex({ runtime, model: student, ...loadOptions(host) }));
  const extracted = await drex?.extract(parsed.map(({ messages }) => messages));
  drex?.dispose();
  return Promise.all(
    parsed.map(async ({ objects, messages }, at) => {
      const options = { detector, grounder, references: extracted?.[at] ?? looking?.references, ...loadOptions(host) };
      const answer = await resolver.resolve({ image: looking?.image, objects, messages }, options);
      return { conversation: { objects: answer.objects ?? objects ?? [], messages }, answer };
    }),
  );
}

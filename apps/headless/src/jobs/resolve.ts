import { type Answer, type Conversation, loadResolver, parseConversation } from '@deixis/dialogue';
import { type Host, messageOf } from '../hosts/host.js';

/** A conversation up to some point, and the answer about its last user message. */
export interface Moment {
  conversation: Conversation;
  answer: Answer;
}

export interface ResolveInput {
  /** Names the file in errors. */
  source: string;
  conversations: unknown[];
}

export default async function resolve(host: Host, { source, conversations }: ResolveInput): Promise<Moment[]> {
  let parsed: Conversation[];
  try {
    parsed = conversations.map((value) => parseConversation(value));
  } catch (error) {
    throw new Error(`${source}: ${messageOf(error)}`);
  }
  const resolver = await loadResolver({ runtime: await host.runtime(), model: host.folder('model') });
  return Promise.all(
    parsed.map(async (conversation) => ({ conversation, answer: await resolver.resolve(conversation) })),
  );
}

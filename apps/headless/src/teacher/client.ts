import { type Label, type Message, parseTeacherReply, teacherPrompt, teacherReplySchema } from '@deixis/dialogue';
import OpenAI, { APIConnectionError, APIError } from 'openai';
import { messageOf } from '../hosts/host.js';

export interface TeacherOptions {
  /** The base address of an OpenAI-compatible API. */
  endpoint: string;
  teacher: string;
  retries?: number;
  /** More fields for each request's body. A null drops one of the defaults. */
  request?: Record<string, unknown>;
}

export type Teacher = (messages: Message[]) => Promise<Pick<Label, 'references' | 'model'>>;

/** The endpoint works, but gave nothing of use for this one turn. */
export class BadReply extends Error {}

/** Not OpenAI's own variable, whose key would then go to whichever endpoint is named. */
const KEY_VARIABLE = 'DEIXIS_API_KEY';
/** Statuses that a turn's own text can cause, by its length or its subject. */
const REFUSALS = [400, 413, 422];
/** Node's own fetch waits no longer for a reply. */
const TIMEOUT_MS = 300_000;
const DEFAULT_REQUEST = { temperature: 0, max_completion_tokens: 400 };

function baseAddress(endpoint: string): URL {
  const url = /^https?:\/\//i.test(endpoint) && URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url) throw new Error('--endpoint must be an http or https URL, such as http://localhost:8080/v1.');
  if (url.username || url.password)
    throw new Error(`--endpoint cannot hold a password. Put the key in ${KEY_VARIABLE}.`);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, '');
  return url;
}

function rootCause(error: Error): string {
  return error.cause instanceof Error ? rootCause(error.cause) : error.message;
}

export function connectTeacher({ endpoint, teacher, retries = 4, request }: TeacherOptions): Teacher {
  const url = baseAddress(endpoint);
  const baseURL = url.origin + url.pathname;
  const key = process.env[KEY_VARIABLE]?.trim();
  if (key && /[^!-~]/.test(key)) throw new Error(`${KEY_VARIABLE} has a space or another character that keys do not.`);
  // The client would add these to every request.
  delete process.env.OPENAI_CUSTOM_HEADERS;
  const client = new OpenAI({
    baseURL,
    defaultQuery: Object.fromEntries(url.searchParams),
    apiKey: key || 'none',
    defaultHeaders: key ? {} : { Authorization: null },
    adminAPIKey: null,
    organization: null,
    project: null,
    maxRetries: retries,
    timeout: TIMEOUT_MS,
    logLevel: 'off',
  });
  const settings = Object.entries({ ...DEFAULT_REQUEST, ...request }).filter(([, value]) => value !== null);
  // Some servers quote the key back. One as short as a word is a placeholder, and may well occur in a label.
  const hide = (text: string): string => (key && key.length >= 8 ? text.replaceAll(key, '[key]') : text);
  const safe = (text: string): string => hide(text).slice(0, 500);

  const explain = (error: unknown): never => {
    if (error instanceof APIConnectionError) throw new Error(safe(`Cannot reach ${baseURL}: ${rootCause(error)}`));
    if (!(error instanceof APIError)) throw new BadReply('the reply was cut off, or is not a chat completion');
    const hint = [401, 403].includes(error.status) ? ` Check ${KEY_VARIABLE}.` : '';
    const message = safe(`${baseURL} answered: ${error.message}`) + hint;
    throw REFUSALS.includes(error.status) ? new BadReply(message) : new Error(message);
  };

  return async (messages) => {
    const reply = await client.chat.completions
      .create({
        model: teacher,
        messages: teacherPrompt(messages),
        response_format: {
          type: 'json_schema',
          json_schema: { name: 'references', strict: true, schema: teacherReplySchema },
        },
        ...Object.fromEntries(settings),
      })
      .catch(explain);
    try {
      const [choice] = reply?.choices ?? [];
      if (!choice?.message) throw new Error('the reply is not a chat completion');
      if (choice.message.refusal) throw new Error(`the model refused: ${choice.message.refusal}`);
      if (choice.finish_reason === 'length') throw new Error('the reply ran past max_completion_tokens');
      const text = choice.message.content ?? '';
      return { references: parseTeacherReply(hide(text)), model: safe(String(reply.model || teacher)) };
    } catch (error) {
      throw new BadReply(safe(messageOf(error)));
    }
  };
}

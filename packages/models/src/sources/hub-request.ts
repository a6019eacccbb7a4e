import { request } from './http.js';

const MOST_ATTEMPTS = 4;
/** A longer silence would look like a hang, so the caller is told when to come back instead. */
const LONGEST_WAIT_SECONDS = 60;
const PASSING_STATUSES = [429, 502, 503, 504];

/** By the hub's `X-Error-Code`. It answers 401 for a repository that does not exist, so as not to reveal private ones. */
const ADVICE: Record<string, string> = {
  GatedRepo: "The model is gated: accept its terms on the hub, and pass that account's token (HF_TOKEN in Node).",
  RevisionNotFound: 'It has no such branch, tag or commit.',
  EntryNotFound: 'It has no such file.',
};
const GENERAL_ADVICE = 'Check the name; a private or gated model needs a token (HF_TOKEN in Node).';

/** The hub's `RateLimit` header gives the seconds left of its window as `t`. */
function askedWait({ headers }: Response): number | undefined {
  const seconds =
    /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] ?? /^\d+$/.exec(headers.get('retry-after') ?? '');
  return seconds ? Number(seconds) : undefined;
}

function adviceFor(response: Response): string {
  const wait = askedWait(response);
  if (response.status === 429)
    return ` Its rate limit is used up. Try again ${wait ? `in ${wait} s` : 'later'}; a token raises the limit.`;
  if (![401, 403, 404].includes(response.status)) return '';
  const code = response.headers.get('x-error-code') ?? '';
  return ` ${Object.hasOwn(ADVICE, code) ? ADVICE[code] : GENERAL_ADVICE}`;
}

function sleep(seconds: number, signal?: AbortSignal | null): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : 1000 * seconds);
    signal?.addEventListener('abort', wake);
  });
}

/** A successful answer, after waiting out a rate limit or a passing fault. `fetch` keeps the token from other hosts. */
export async function hubRequest(url: URL, init: RequestInit, subject: string): Promise<Response> {
  for (let attempt = 1; ; attempt++) {
    const response = await request(url, init);
    if (response.ok) return response;
    await response.body?.cancel();
    const wait = askedWait(response) ?? 2 ** (attempt - 1);
    if (!PASSING_STATUSES.includes(response.status) || attempt === MOST_ATTEMPTS || wait > LONGEST_WAIT_SECONDS)
      throw new Error(`The hub answered with status ${response.status} for ${subject}.${adviceFor(response)}`);
    await sleep(wait, init.signal);
  }
}

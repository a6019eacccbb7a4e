import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseLabels } from '@deixis/dialogue';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { label } from '../commands/label.js';

const KEY = 'made-up-key-123';
let [folder, endpoint, printed, requests, server, answer] = [];

const completion = (content, choice = {}) => ({ model: 'served-1', choices: [{ message: { content }, ...choice }] });
const send = (response, status, body, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
const reply = (type, response) =>
  send(response, 200, completion(JSON.stringify({ references: [{ type, attributes: '', position: '' }] })));

beforeEach(async () => {
  [folder, printed, requests, answer] = [mkdtempSync(join(tmpdir(), 'deixis-')), '', [], reply];
  const lines = Array.from({ length: 12 }, (_, at) => ({ messages: [{ role: 'user', content: `mug${at + 1}` }] }));
  writeFileSync(join(folder, 'turns.jsonl'), lines.map((line) => JSON.stringify(line)).join('\r\n'));
  server = createServer(async (request, response) => {
    const body = await json(request);
    const word = /mug\d+/.exec(body.messages.at(-1).content)[0];
    requests.push({ word, body, url: request.url, headers: request.headers });
    answer(word, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  endpoint = `http://127.0.0.1:${server.address().port}/v1`;
  vi.stubEnv('DEIXIS_API_KEY', KEY);
  for (const stream of [process.stdout, process.stderr]) {
    vi.spyOn(stream, 'write').mockImplementation((text, done) => {
      printed += text;
      done?.();
    });
  }
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

const file = () => join(folder, 'out', 'train.jsonl');
const labels = () => [...parseLabels(readFileSync(file(), 'utf8'), 'train.jsonl').values()];
const asked = () => requests.splice(0).map(({ word }) => word);
const run = (options = {}) =>
  label({
    data: join(folder, 'turns.jsonl'),
    out: join(folder, 'out'),
    split: 'train',
    endpoint,
    teacher: 'tiny',
    concurrency: 3,
    ...options,
  });

test('labels each turn once, a few at a time, and records the model that answered', async () => {
  let [open, most] = [0, 0];
  answer = async (word, response) => {
    most = Math.max(most, ++open);
    await sleep(5);
    open--;
    reply(word, response);
  };
  await run({ limit: 5, request: { temperature: null, seed: 1 } });
  const [{ url, headers, body }] = requests;
  expect([url, headers.authorization]).toEqual(['/v1/chat/completions', `Bearer ${KEY}`]);
  expect(body).toMatchObject({ model: 'tiny', seed: 1, response_format: { json_schema: { strict: true } } });
  expect(body).not.toHaveProperty('temperature');
  await run();
  await run();
  expect(most).toBeLessThanOrEqual(3);
  expect([requests.length, labels().length]).toEqual([12, 12]);
  for (const { dialogue, model, references } of labels())
    expect([model, references[0].type]).toEqual(['served-1', `mug${dialogue}`]);
  expect(readdirSync(join(folder, 'out'))).toEqual(['train.jsonl']);
});

test('retries after a rate limit and a server error', async () => {
  const statuses = [429, 503];
  answer = (word, response) =>
    statuses.length > 0 ? send(response, statuses.shift(), {}, { 'retry-after-ms': '1' }) : reply(word, response);
  await run({ limit: 1 });
  expect([asked().length, labels().length]).toEqual([3, 1]);
});

test('a bad reply costs only its turn, and the next run asks for that alone', async () => {
  const bad = {
    mug1: (response) => send(response, 200, completion('Sure! A mug.')),
    mug2: (response) => send(response, 200, completion('{"references":[{"type":1}]}')),
    mug3: (response) => send(response, 200, completion('{"refer', { finish_reason: 'length' })),
    mug4: (response) => send(response, 200, { choices: [{ message: { content: null, refusal: 'No.' } }] }),
    mug5: (response) => send(response, 400, { error: { message: 'too long' } }),
    mug6: (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>'),
    mug7: (response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).write('{"c', () => response.destroy()),
  };
  answer = (word, response) => (bad[word] ? bad[word](response) : reply(word, response));
  await expect(run()).rejects.toThrow('7 of 12 turns have no label');
  for (const cause of [
    'not valid JSON',
    'references[0].type',
    'max_completion_tokens',
    'refused',
    'too long',
    'not a chat',
  ])
    expect(printed).toContain(cause);
  expect(asked()).toHaveLength(12);
  answer = reply;
  await run();
  expect(asked().sort()).toEqual(Object.keys(bad));
});

test('a refused key stops the run, keeps the replies under way, and is never shown', async () => {
  answer = (word, response) =>
    word === 'mug1'
      ? send(response, 401, { error: { message: `Wrong key: ${KEY}` } })
      : sleep(50).then(() => reply(`${word} ${KEY}`, response));
  const { message } = await run().catch((error) => error);
  expect(message).toMatch(/401 Wrong key: \[key\] Check DEIXIS_API_KEY/);
  expect(labels()).toHaveLength(requests.length - 1);
  expect(printed + readFileSync(file(), 'utf8')).not.toContain(KEY);
});

test("OpenAI's own variables never reach another endpoint", async () => {
  vi.stubEnv('DEIXIS_API_KEY', '');
  for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID']) vi.stubEnv(`OPENAI_${name}`, 'private');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-secret: private');
  await run({ limit: 1, endpoint: `${endpoint}/chat/completions?api-version=1` });
  expect(requests[0].url).toBe('/v1/chat/completions?api-version=1');
  expect(JSON.stringify(requests[0].headers)).not.toMatch(/private|authorization/);
});

test('stops when every reply is of no use, or the connection is lost', async () => {
  answer = (_, response) => send(response, 400, { error: { message: 'no such parameter' } });
  await expect(run({ concurrency: 1 })).rejects.toThrow(/10 replies in a row .* no such parameter/);
  answer = (_, response) => response.destroy();
  await expect(run({ concurrency: 1, retries: 0 })).rejects.toThrow(`Cannot reach ${endpoint}`);
  expect(requests).toHaveLength(11);
});

test('Ctrl-C starts no more requests, and quits only when the replies under way are stored', async () => {
  const storedAtQuit = [];
  const quit = () => storedAtQuit.push(labels().length);
  const held = [];
  answer = (word, response) => {
    if (held.push(() => reply(word, response)) < 3) return;
    process.emit('SIGINT');
    for (const release of held) release();
  };
  process.on('SIGINT', quit);
  await expect(run().finally(() => process.off('SIGINT', quit))).rejects.toThrow('9 of 12 turns have no label');
  expect(storedAtQuit).toEqual([3]);
  answer = reply;
  await run();
  expect([requests.length, labels().length]).toEqual([12, 12]);
});

test('adds to a file that an editor saved, and never drops a line with a typing error', async () => {
  await run({ limit: 1 });
  const line = readFileSync(file(), 'utf8').trim();
  writeFileSync(file(), `\ufeff${line}`);
  await run({ limit: 2 });
  await run({ limit: 2 });
  expect(requests).toHaveLength(2);
  const mistyped = line.replace('"mug1"', 'mug1"');
  writeFileSync(file(), mistyped);
  await expect(run()).rejects.toThrow('train.jsonl, line 1');
  expect(readFileSync(file(), 'utf8')).toBe(mistyped);
});

test('resumes after half a line, and refuses a file that is in use or about other turns', async () => {
  await run({ limit: 2 });
  appendFileSync(file(), '{"version":1,"dialogue":3,"tu');
  await run({ limit: 3 });
  expect([requests.length, labels().length]).toEqual([3, 3]);
  writeFileSync(join(folder, 'turns.jsonl'), JSON.stringify({ messages: [{ role: 'user', content: 'mug99' }] }));
  await expect(run()).rejects.toThrow('has other messages as turn 0 of dialogue 1');
  writeFileSync(`${file()}.lock`, String(process.ppid));
  await expect(run()).rejects.toThrow(`Process ${process.ppid} is labelling`);
});

test.each([
  [{ endpoint: undefined, teacher: undefined }, 'Name an LLM'],
  [{ endpoint: undefined }, 'go together'],
  [{ endpoint: 'localhost' }, 'must be an http or https URL'],
])('there is no default endpoint (%#)', async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});

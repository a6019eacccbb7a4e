// Holds the manual to the code: its TypeScript compiles, its commands parse, and its links lead somewhere.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Slugger from 'github-slugger';
import { marked } from 'marked';
import { parse } from 'shell-quote';
import { describe, expect, test } from 'vitest';
import { createProgram } from '../../apps/headless/src/program.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const pages = ['.', 'docs', 'packages/dialogue/weights', 'packages/dialogue/detector-weights'].flatMap((folder) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith('.md') ? [join(folder, name)] : [])),
);

function tokensOf(path, type) {
  const found = [];
  marked.walkTokens(
    marked.lexer(readFileSync(path, 'utf8')),
    (token) => void (token.type === type && found.push(token)),
  );
  return found;
}

const samplesOf = (page, language) =>
  tokensOf(join(root, page), 'code').flatMap(({ lang, text }) => (lang === language ? [text] : []));

test('every TypeScript sample type-checks', () => {
  const folder = join(root, '.cache/samples');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const samples = pages.flatMap((page) =>
    samplesOf(page, 'ts').map((text, index) => [`${page.replace(/\W/g, '-')}-${index + 1}.ts`, text]),
  );
  for (const [name, text] of samples)
    writeFileSync(join(folder, name), `${text.replaceAll("'deixis/", "'@deixis/")}\nexport {};`);
  const config = { extends: '../../tsconfig.json', include: ['.', '../../tests/docs/given.d.ts'] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));

  const compiler = join(root, 'node_modules/typescript/bin/tsc');
  const { status, stdout } = spawnSync(process.execPath, [compiler, '-p', folder], { encoding: 'utf8' });
  expect(samples.length).toBeGreaterThan(10);
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

/** The arguments of each `deixis` line, up to a comment or a redirection. */
function commandsOf(page) {
  const lines = samplesOf(page, 'sh').flatMap((text) => text.replaceAll('\\\n', ' ').split('\n'));
  return lines.flatMap((line) => {
    const [, rest] = /(?:^(?:\w+=\S+ )*|npx |\.\/|\| )deixis (.*)/.exec(line.trim()) ?? [];
    if (!rest) return [];
    const words = parse(rest, (name) => `$${name}`);
    const end = words.findIndex((word) => typeof word !== 'string');
    return [end < 0 ? words : words.slice(0, end)];
  });
}

test.each(pages.flatMap((page) => commandsOf(page).map((words) => [page, words.join(' '), words])))(
  '%s: deixis %s',
  (_, __, words) => {
    const program = createProgram().exitOverride();
    let ran;
    for (const command of program.commands) {
      command.exitOverride().action(() => {
        ran = command.name();
      });
    }
    program.parse(words, { from: 'user' });
    expect(ran).toBe(words[0]);
  },
);

describe.each(pages)('%s', (page) => {
  test('has no broken link', () => {
    const path = join(root, page);
    const leadsSomewhere = (href) => {
      const [file, anchor] = href.split('#');
      const target = file ? join(dirname(path), file) : path;
      if (!existsSync(target)) return false;
      const slugger = new Slugger();
      return !anchor || tokensOf(target, 'heading').some(({ text }) => slugger.slug(text) === anchor);
    };
    const links = [...tokensOf(path, 'link'), ...tokensOf(path, 'image')].map(({ href }) => href);
    expect(links.filter((href) => !/^https?:/.test(href) && !leadsSomewhere(href))).toEqual([]);
  });
});

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import open from 'open';
import { demoFiles } from '#headless/page-scripts';
import { messageOf } from '../hosts/host.js';
import { type Site, serveSite } from '../hosts/site-server.js';
import { makeFolder, writeWhole } from '../io/files.js';
import { printResult } from '../io/terminal.js';
import { exampleFile, shippedResolverFolder } from '../package-files.js';
import { providePeers } from './peers.js';

interface DemoOptions {
  json?: boolean;
  out?: string;
  port: number;
  open: boolean;
  peers: boolean;
}

const SITE_MARK = 'site.json';
/** What onnxruntime-web's WebGPU and WebAssembly builds fetch. */
const ORT_FILES = /^ort-wasm-simd-threaded(\.asyncify)?\.(mjs|wasm)$/;

function addFolder(site: Site, path: string, folder: string, names: RegExp = /./): void {
  for (const name of readdirSync(folder).filter((each) => names.test(each)))
    site.set(`${path}/${name}`, () => readFileSync(join(folder, name)));
}

/** `true`, or else what the page should say of their absence. */
async function addPeers(site: Site): Promise<true | string> {
  try {
    const { options } = await providePeers('chromium');
    for (const [name, bytes] of options?.scripts ?? []) site.set(`peers/${name}`, () => bytes);
    addFolder(site, 'peers', options?.grants?.ort?.location as string, ORT_FILES);
    return true;
  } catch (error) {
    return messageOf(error).replace('--peers', 'A race');
  }
}

async function buildSite(withPeers: boolean): Promise<Site> {
  const site: Site = new Map();
  // The library looks for its weights two folders above its script.
  for (const [name, bytes] of await demoFiles())
    site.set(name === 'index.html' ? name : `static/app/${name}`, () => bytes);
  const weights = shippedResolverFolder();
  addFolder(site, 'weights', weights);
  addFolder(site, 'detector-weights', join(weights, '../detector-weights'));
  addFolder(site, 'example', dirname(exampleFile));
  const peers = withPeers ? await addPeers(site) : 'This site was built without the peers.';
  return site.set(SITE_MARK, () => Buffer.from(JSON.stringify({ peers })));
}

export async function demo(options: DemoOptions): Promise<void> {
  const { out } = options;
  if (out !== undefined && readdirSync(makeFolder(out)).length > 0 && !existsSync(join(out, SITE_MARK)))
    throw new Error(
      `${out} has other files in it. Name an empty folder, or one that holds an earlier build of the site.`,
    );
  const site = await buildSite(options.peers);
  if (out !== undefined) {
    for (const [path, read] of [...site].reverse()) writeWhole(join(out, path), read());
    return printResult({ folder: out }, options, () => `The site is in ${out}. Serve it over https, or on localhost.`);
  }
  const url = await serveSite(site, options.port);
  await printResult({ url }, options, () => `The demo is at ${url}. Stop it with Ctrl-C.`);
  // With no desktop, the printed address is enough.
  if (options.open) await open(url).catch(() => {});
  await new Promise(() => {});
}

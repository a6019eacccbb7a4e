import type { Peer } from '@deixis/bench';
import { createRuntime } from '@deixis/runtime';
import { byId, messageOf } from './dom.js';

const status = byId('bench-status');
const run = byId<HTMLButtonElement>('run');
const withPeers = byId<HTMLInputElement>('peers');
const frame = byId<HTMLIFrameElement>('report');
const save = byId<HTMLAnchorElement>('save');

const address = (path: string): string => new URL(path, document.baseURI).href;

/** The peers are built apart, and only where they are installed. */
async function loadPeers(): Promise<Peer[]> {
  const module: typeof import('@deixis/bench/peers') = await import(address('peers/peers.js'));
  return module.loadPeers(address('peers/'));
}

async function runAndShow(): Promise<void> {
  const { reportPage, runBenchmarks } = await import('@deixis/bench');
  // A runtime of its own, whose memory goes when the run ends.
  const rt = await createRuntime();
  try {
    const report = await runBenchmarks(rt, {
      filter: byId<HTMLInputElement>('filter').value,
      peers: withPeers.checked ? await loadPeers() : undefined,
      onProgress: ({ done, total, label }) => {
        status.textContent = `${label} (${done} of ${total} rows done)`;
      },
    });
    Object.assign(frame, { srcdoc: reportPage(report), hidden: false });
    URL.revokeObjectURL(save.href);
    Object.assign(save, { href: URL.createObjectURL(new Blob([JSON.stringify(report)])), hidden: false });
    status.textContent = report.failed ? `${report.failed} of our entries gave a wrong result.` : 'Done.';
  } finally {
    rt.destroy();
  }
}

export async function startBenchmarks(): Promise<void> {
  frame.onload = () => {
    const page = frame.contentDocument?.documentElement;
    if (page) new ResizeObserver(() => frame.style.setProperty('height', `${page.offsetHeight}px`)).observe(page);
  };
  let running = false;
  byId('bench-form').onsubmit = async (event) => {
    event.preventDefault();
    if (running) return;
    // A disabled button would lose the keyboard's focus.
    running = true;
    await runAndShow().catch((error) => {
      status.textContent = messageOf(error);
    });
    running = false;
  };
  const { peers } = await (await fetch('site.json')).json();
  withPeers.disabled = peers !== true;
  withPeers.checked = peers === true;
  if (peers !== true) status.textContent = peers;
  run.disabled = false;
}

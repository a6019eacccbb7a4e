import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { isOutcome, type Message, type Outcome, type Task } from '../host.js';
import type { Launcher, Listener } from '../run.js';

export const launch: Launcher = async (task, listen) => {
  let outcome = await runChild(task, listen, {});
  if (outcome.kind === 'no-device' && !process.env.CHROME_PATH) {
    // The runtime falls back on a browser's SwiftShader, but knows fewer places to find a browser than we do.
    const { findBrowser } = await import('../chromium/find-browser.js');
    const browser = await findBrowser().catch(() => undefined);
    if (browser) outcome = await runChild(task, listen, { CHROME_PATH: browser });
  }
  if (outcome.kind !== 'no-device') return outcome;
  return { ...outcome, message: `${outcome.message}\n--host node needs a GPU driver; --host chromium needs none.` };
};

/** Dawn runs in a child process, because it and the drivers print to the terminal, and a faulty driver can crash. */
function runChild(task: Task, listen: Listener, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const child = fork(fileURLToPath(import.meta.resolve('./child.js')), {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const interrupt = (): void => void child.kill();
  process.on('exit', interrupt);

  let log = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    log = (log + text).slice(-2000);
  });

  return new Promise((resolve, reject) => {
    let outcome: Outcome | undefined;
    child.on('message', (message: Message) => {
      if (!isOutcome(message)) return void listen(message);
      outcome ??= message;
      child.kill();
    });
    child.on('error', reject);
    child.on('close', (code, signal) => {
      process.off('exit', interrupt);
      const lastLine = log.trim().split('\n').at(-1);
      resolve(
        outcome ?? { kind: 'failure', message: `The GPU process stopped (${signal ?? code}). ${lastLine}`.trim() },
      );
    });
    child.send(task);
  });
}

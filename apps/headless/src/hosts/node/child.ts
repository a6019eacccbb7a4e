import { grantedFiles } from '../granted-files.js';
import type { Message, Task } from '../host.js';
import { relaxPolling } from './polling.js';

const send = (message: Message): Promise<void> => new Promise((resolve) => process.send?.(message, () => resolve()));

/** Runs the `exit` listeners, then skips Dawn's own shutdown, which waits for queued work and can hang. */
function stop(): void {
  process.on('exit', () => process.kill(process.pid, 'SIGKILL'));
  process.exit();
}

for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, stop);
process.on('uncaughtException', (error) => void send({ kind: 'failure', message: error.message }));

process.once('message', async (task: Task) => {
  // Imported here so that a broken install, too, reaches the handler above.
  const { execute } = await import('../execute.js');
  await execute(task, {
    name: 'node',
    send,
    onSoftwareAdapter: relaxPolling,
    files: (key) => grantedFiles(task.grants[key], (progress) => void send({ kind: 'progress', progress })),
  });
});

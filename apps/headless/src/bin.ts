#!/usr/bin/env node
import { constants } from 'node:os';
import { messageOf } from './hosts/host.js';
import { plainLines } from './io/terminal.js';
import { createProgram } from './program.js';

function fail(error: unknown): never {
  process.stderr.write(`deixis: ${plainLines(messageOf(error))}\n`);
  process.exit(1);
}

// Hosts clean up in `exit` listeners, which a signal's default action would skip.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
// A reader such as `head` may stop early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EPIPE' ? process.exit(0) : fail(error)));
process.on('uncaughtException', fail);

await createProgram().parseAsync().catch(fail);
process.exit();

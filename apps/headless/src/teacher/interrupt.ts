/** npm passes on a Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 500;

/** The first Ctrl-C only aborts `work`'s signal, and has its usual effect once `work` has ended. A second does not wait. */
export async function deferInterrupt(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const usual = process.listeners('SIGINT');
  const quit = (): void => {
    for (const listener of usual) listener('SIGINT');
  };
  const controller = new AbortController();
  let firstAt: number | undefined;
  const defer = (): void => {
    firstAt ??= performance.now();
    controller.abort();
    if (performance.now() - firstAt > ECHO_MS) quit();
  };
  process.on('SIGINT', defer);
  for (const listener of usual) process.off('SIGINT', listener);
  try {
    await work(controller.signal);
  } finally {
    for (const listener of usual) process.on('SIGINT', listener);
    process.off('SIGINT', defer);
    if (controller.signal.aborted) quit();
  }
}

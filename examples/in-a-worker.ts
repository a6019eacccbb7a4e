// The page's side of worker.ts.
export default async function inAWorker(): Promise<unknown> {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.postMessage({
    objects: [
      { id: 1, description: 'light blue jeans' },
      { id: 2, description: 'black jeans' },
    ],
    messages: [{ role: 'user', content: 'How much are the black jeans?' }],
  });
  const { data } = await new Promise<MessageEvent>((resolve, reject) => {
    Object.assign(worker, { onmessage: resolve, onerror: reject });
  });
  worker.terminate();
  return data.error ?? data.referents[0].id;
}

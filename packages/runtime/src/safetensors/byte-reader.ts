export type ByteSource = Uint8Array | ArrayBuffer | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

async function* chunksOf(source: ByteSource, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  if (ArrayBuffer.isView(source)) yield source;
  else if ('byteLength' in source) yield new Uint8Array(source);
  else if ('stream' in source) yield* chunksOf(source.stream(), signal);
  else if (!('getReader' in source)) yield* source;
  else {
    // Safari's streams are not async iterables.
    const reader = source.getReader();
    const cancel = (): Promise<void> => reader.cancel().catch(() => {});
    signal?.addEventListener('abort', cancel);
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    } finally {
      signal?.removeEventListener('abort', cancel);
      await cancel();
    }
  }
}

/** Reads a source once, in pieces of the caller's sizes, whatever the sizes that it arrives in. */
export class ByteReader {
  private readonly chunks: AsyncGenerator<Uint8Array>;
  private chunk: Uint8Array = new Uint8Array();

  constructor(
    source: ByteSource,
    private readonly signal?: AbortSignal,
  ) {
    this.chunks = chunksOf(source, signal);
  }

  /** Moves on by `length` bytes, copying them to `into` if it is given. `what` names them if the source ends first. */
  async read(length: number, what: string, into?: Uint8Array): Promise<void> {
    for (let done = 0; done < length; ) {
      if (await this.atEnd()) throw new Error(`The safetensors file is truncated: it ends inside ${what}`);
      const piece = this.chunk.subarray(0, length - done);
      into?.set(piece, done);
      this.chunk = this.chunk.subarray(piece.length);
      done += piece.length;
    }
  }

  async atEnd(): Promise<boolean> {
    this.signal?.throwIfAborted();
    while (this.chunk.length === 0) {
      const next = await this.nextChunk();
      this.signal?.throwIfAborted();
      if (next.done) return true;
      this.chunk = next.value;
    }
    return false;
  }

  async close(): Promise<void> {
    const closing = this.chunks.return(undefined);
    // After an abort, the source may still be stalled.
    await (this.signal?.aborted ? void closing.catch(() => {}) : closing);
  }

  private nextChunk(): Promise<IteratorResult<Uint8Array>> {
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(this.signal?.reason);
      this.signal?.addEventListener('abort', abort);
      this.chunks
        .next()
        .then(resolve, reject)
        .finally(() => this.signal?.removeEventListener('abort', abort));
    });
  }
}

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

const MAX_TAKEN_BYTES = 2 ** 31 - 1;

/** Reads a source once, in pieces of the caller's sizes, whatever the sizes that it arrives in. */
export class ByteReader {
  private readonly chunks: AsyncGenerator<Uint8Array>;
  private chunk: Uint8Array = new Uint8Array();
  /** How many bytes have been read. */
  position = 0;
  /** Sees every byte that is read while it is set. */
  observe?: (piece: Uint8Array) => void;

  constructor(
    source: ByteSource,
    /** Starts the message if the source ends early. */
    private readonly subject: string,
    private readonly signal?: AbortSignal,
  ) {
    this.chunks = chunksOf(source, signal);
  }

  /** Moves on by `length` bytes, copying them to `into` if it is given. `what` names them if the source ends first. */
  async read(length: number, what: string, into?: Uint8Array): Promise<void> {
    for (let done = 0; done < length; ) {
      if (await this.atEnd()) throw new Error(`${this.subject} is truncated: it ends inside ${what}`);
      const piece = this.chunk.subarray(0, length - done);
      into?.set(piece, done);
      this.observe?.(piece);
      this.position += piece.length;
      this.chunk = this.chunk.subarray(piece.length);
      done += piece.length;
    }
  }

  async take(length: number, what: string): Promise<Uint8Array<ArrayBuffer>> {
    if (length > MAX_TAKEN_BYTES)
      throw new RangeError(`${this.subject} is corrupt or too large: ${what} would pass 2 GB`);
    const bytes = new Uint8Array(length);
    await this.read(length, what, bytes);
    return bytes;
  }

  /** The next `length` bytes, or all that remain, without moving on. */
  async peek(length: number): Promise<Uint8Array> {
    while (this.chunk.length < length) {
      const held = this.chunk.slice();
      this.chunk = new Uint8Array();
      const ended = await this.atEnd();
      const joined = new Uint8Array(held.length + this.chunk.length);
      joined.set(held);
      joined.set(this.chunk, held.length);
      this.chunk = joined;
      if (ended) break;
    }
    return this.chunk.subarray(0, length);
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

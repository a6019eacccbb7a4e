import CRC32 from 'crc-32';
import type { ByteReader } from '../safetensors/byte-reader.js';
import { corrupt, littleEndian, textOf } from './pickle.js';

/*
 * Archive libraries start from the directory at a zip's end, which a stream cannot reach. PyTorch's records are not
 * compressed, and its pickle comes first and gives the size of every large one, so one pass from the front will do.
 */

export const RECORD = 0x04034b50;
const DESCRIPTOR = 0x08074b50;
const DIRECTORY = 0x02014b50;
const END = 0x06054b50;
const END_BYTES = 22;
const SIZE_FOLLOWS = 8;
const MAX_SMALL_RECORD = 4096;

const numberAt = (bytes: Uint8Array, at: number, width: number): number => littleEndian(bytes.subarray(at, at + width));

async function skipDirectory(reader: ByteReader): Promise<undefined> {
  while ((await reader.peek(2 * MAX_SMALL_RECORD)).length > MAX_SMALL_RECORD)
    await reader.read(MAX_SMALL_RECORD - END_BYTES, '');
  const tail = await reader.peek(MAX_SMALL_RECORD);
  if (tail.some((_, at) => at + END_BYTES <= tail.length && numberAt(tail, at, 4) === END)) return undefined;
  throw new Error('The checkpoint is truncated: it ends inside its directory');
}

export class ZipRecord {
  private readonly start: number;
  private crc = 0;

  private constructor(
    private readonly reader: ByteReader,
    private readonly header: Uint8Array,
    /** Without the archive's top folder. */
    readonly name: string,
  ) {
    this.start = reader.position;
  }

  /** Moves to the next record's contents; `undefined` after the last. */
  static async next(reader: ByteReader): Promise<ZipRecord | undefined> {
    const header = await reader.take(30, 'its archive');
    if (numberAt(header, 0, 4) === DIRECTORY) return skipDirectory(reader);
    if (numberAt(header, 0, 4) !== RECORD) throw corrupt('its archive has a malformed record');
    const path = textOf(await reader.take(numberAt(header, 26, 2), 'its archive'));
    await reader.read(numberAt(header, 28, 2), 'its archive');
    if (numberAt(header, 8, 2) !== 0) {
      throw new Error('This is not a checkpoint as torch.save writes it: it is a compressed archive');
    }
    return new ZipRecord(reader, header, path.slice(path.indexOf('/') + 1));
  }

  /** Has `close` compare the checksum, for which it must come before any reading. */
  verify(): void {
    this.reader.observe = (piece) => {
      this.crc = CRC32.buf(piece, this.crc);
    };
  }

  /** The contents of a record whose size nothing else gives, such as the format's version. */
  async readSmall(): Promise<Uint8Array> {
    if (!this.hasDescriptor) return this.reader.take(numberAt(this.header, 18, 4), 'its archive');
    const ahead = await this.reader.peek(MAX_SMALL_RECORD);
    const end = ahead.findIndex((_, at) => numberAt(ahead, at, 4) === DESCRIPTOR && numberAt(ahead, at + 8, 4) === at);
    return this.reader.take(end < 0 ? MAX_SMALL_RECORD : end, 'its archive');
  }

  /** Call it once the contents have been read. */
  async close(): Promise<void> {
    const { reader } = this;
    const [size, verified] = [reader.position - this.start, reader.observe !== undefined];
    reader.observe = undefined;
    let fields = this.header.subarray(14);
    if (this.hasDescriptor) {
      fields = (await reader.take(16, 'its archive')).subarray(4);
      // Past 4 GB, the two sizes take 8 bytes each.
      if (![RECORD, DIRECTORY].includes(littleEndian(await reader.peek(4)))) await reader.read(8, 'its archive');
    }
    const [crc, stated] = [numberAt(fields, 0, 4), numberAt(fields, 4, 4)];
    const name = JSON.stringify(this.name.slice(0, 100));
    if (stated !== size % 2 ** 32 && stated !== 2 ** 32 - 1) throw corrupt(`its record ${name} has the wrong size`);
    // PyTorch can be told to write 0 instead.
    if (verified && crc !== 0 && crc !== this.crc >>> 0) throw corrupt(`its record ${name} fails its checksum`);
  }

  private get hasDescriptor(): boolean {
    return (this.header[6] & SIZE_FOLLOWS) !== 0;
  }
}

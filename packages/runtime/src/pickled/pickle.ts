import type { ByteReader } from '../safetensors/byte-reader.js';

/** A Python name, such as `collections.OrderedDict`. It is never looked up. */
export class Global {
  constructor(readonly name: string) {}
}

/** What Python would call to make an object, and what it would then put in it. The call is never made. */
export class Call {
  state: unknown;
  readonly entries = new Map<unknown, unknown>();

  constructor(
    readonly callee: unknown,
    readonly args: unknown[],
  ) {}

  get name(): string {
    return this.callee instanceof Global ? this.callee.name : '';
  }
}

/** Stands for data that is stored outside the pickle. */
export class Persistent {
  constructor(readonly id: unknown) {}
}

export interface Pickle {
  /** Tuples, lists and sets are arrays, dictionaries are maps, and bytes and Python 2's strings are `Uint8Array`s. */
  value: unknown;
  persistent: Persistent[];
}

const MAX_INSTRUCTIONS = 5_000_000;
const MAX_NAME_LENGTH = 1000;
const WHAT = 'a pickle';
const STOP = 0x2e;
const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

export function corrupt(reason: string): Error {
  return new Error(`The checkpoint is corrupt: ${reason}`);
}

export function littleEndian(bytes: Uint8Array): number {
  return bytes.reduceRight((total, byte) => total * 256 + byte, 0);
}

function signed(bytes: Uint8Array): number {
  return (bytes.at(-1) ?? 0) < 128 ? littleEndian(bytes) : -1 - littleEndian(bytes.map((byte) => ~byte));
}

/** A string from either Python, or else an empty one. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : value instanceof Uint8Array ? utf8.decode(value) : '';
}

/** The stack machine of pickle's binary protocols, 2 to 5. */
class Machine {
  readonly persistent: Persistent[] = [];
  private stack: unknown[] = [];
  private readonly marks: unknown[][] = [];
  private readonly memo = new Map<number, unknown>();

  constructor(private readonly reader: ByteReader) {}

  async run(): Promise<unknown> {
    for (let count = 0; count < MAX_INSTRUCTIONS; count++) {
      const code = await this.number(1);
      if (code === STOP) return this.pop()[0];
      await this.step(code);
    }
    throw new RangeError('The checkpoint has a pickle of over 5 million instructions, which is the limit');
  }

  // biome-ignore format: one instruction a line, under its name in Python's pickletools.
  private async step(code: number): Promise<unknown> {
    switch (code) {
      case 0x80: /* PROTO */ return this.bytes(1);
      case 0x95: /* FRAME */ return this.bytes(8);
      case 0x28: /* MARK */ return this.mark();
      case 0x30: /* POP */ return this.stack.length > 0 ? this.pop() : this.popMark();
      case 0x31: /* POP_MARK */ return this.popMark();
      case 0x32: /* DUP */ return this.push(this.top());
      case 0x71: /* BINPUT */ return this.memo.set(await this.number(1), this.top());
      case 0x72: /* LONG_BINPUT */ return this.memo.set(await this.number(4), this.top());
      case 0x94: /* MEMOIZE */ return this.memo.set(this.memo.size, this.top());
      case 0x68: /* BINGET */ return this.recall(await this.number(1));
      case 0x6a: /* LONG_BINGET */ return this.recall(await this.number(4));

      case 0x4e: /* NONE */ return this.push(null);
      case 0x88: /* NEWTRUE */ return this.push(true);
      case 0x89: /* NEWFALSE */ return this.push(false);
      case 0x4b: /* BININT1 */ return this.push(await this.number(1));
      case 0x4d: /* BININT2 */ return this.push(await this.number(2));
      case 0x4a: /* BININT */ return this.push(signed(await this.bytes(4)));
      case 0x49: /* INT, Python 2's for over 32 bits */ return this.push(Number(await this.line()));
      case 0x8a: /* LONG1 */ return this.push(signed(await this.counted(1)));
      case 0x8b: /* LONG4 */ return this.push(signed(await this.counted(4)));
      case 0x47: /* BINFLOAT */ return this.push(new DataView((await this.bytes(8)).buffer).getFloat64(0));
      case 0x8c: /* SHORT_BINUNICODE */ return this.push(textOf(await this.counted(1)));
      case 0x58: /* BINUNICODE */ return this.push(textOf(await this.counted(4)));
      case 0x8d: /* BINUNICODE8 */ return this.push(textOf(await this.counted(8)));
      case 0x55: case 0x43: /* SHORT_BINSTRING, SHORT_BINBYTES */ return this.push(await this.counted(1));
      case 0x54: case 0x42: /* BINSTRING, BINBYTES */ return this.push(await this.counted(4));
      case 0x8e: case 0x96: /* BINBYTES8, BYTEARRAY8 */ return this.push(await this.counted(8));

      case 0x29: case 0x5d: case 0x8f: /* EMPTY_TUPLE, EMPTY_LIST, EMPTY_SET */ return this.push([]);
      case 0x85: case 0x86: case 0x87: /* TUPLE1 to TUPLE3 */ return this.push(this.pop(code - 0x84));
      case 0x74: case 0x6c: case 0x91: /* TUPLE, LIST, FROZENSET */ return this.push(this.popMark());
      case 0x61: /* APPEND */ return this.append(this.pop());
      case 0x65: case 0x90: /* APPENDS, ADDITEMS */ return this.append(this.popMark());
      case 0x7d: /* EMPTY_DICT */ return this.push(new Map());
      case 0x73: /* SETITEM */ return this.setItems(this.pop(2));
      case 0x75: /* SETITEMS */ return this.setItems(this.popMark());

      case 0x63: /* GLOBAL */ return this.push(new Global(`${await this.line()}.${await this.line()}`));
      case 0x93: /* STACK_GLOBAL */ return this.push(new Global(this.pop(2).map(textOf).join('.')));
      case 0x52: case 0x81: /* REDUCE, NEWOBJ */ return this.call(this.pop(2));
      case 0x92: /* NEWOBJ_EX */ return this.call(this.pop(3));
      case 0x6f: /* OBJ */ return this.call([this.popMark()[0], []]);
      case 0x62: /* BUILD */ return this.build(this.pop());
      case 0x51: /* BINPERSID */ return this.refer(this.pop());
      default: throw corrupt(`its pickle has the unknown instruction ${code} at byte ${this.reader.position - 1}`);
    }
  }

  private bytes(length: number): Promise<Uint8Array<ArrayBuffer>> {
    return this.reader.take(length, WHAT);
  }

  private async number(width: number): Promise<number> {
    return littleEndian(await this.bytes(width));
  }

  private async counted(width: number): Promise<Uint8Array> {
    return this.bytes(await this.number(width));
  }

  private async line(): Promise<string> {
    const end = (await this.reader.peek(MAX_NAME_LENGTH)).indexOf(0x0a);
    const line = await this.bytes(end < 0 ? MAX_NAME_LENGTH : end + 1);
    if (end < 0) throw corrupt('its pickle has a name with no end');
    return textOf(line).trimEnd();
  }

  private push(value: unknown): void {
    this.stack.push(value);
  }

  private pop(count = 1): unknown[] {
    if (this.stack.length < count) throw corrupt('its pickle takes a value that it never made');
    return this.stack.splice(-count);
  }

  private top(): unknown {
    const [value] = this.pop();
    this.push(value);
    return value;
  }

  private mark(): void {
    this.marks.push(this.stack);
    this.stack = [];
  }

  private popMark(): unknown[] {
    const [items, outer] = [this.stack, this.marks.pop()];
    if (!outer) throw corrupt('its pickle ends a group that it never began');
    this.stack = outer;
    return items;
  }

  private recall(index: number): void {
    if (!this.memo.has(index)) throw corrupt('its pickle recalls a value that it never made');
    this.push(this.memo.get(index));
  }

  private append(items: unknown[]): void {
    const list = this.top();
    if (Array.isArray(list)) for (const item of items) list.push(item);
    else if (!(list instanceof Call)) throw corrupt('its pickle appends to something that is not a list');
  }

  private setItems(items: unknown[]): void {
    const target = this.top();
    const entries = target instanceof Call ? target.entries : target;
    if (!(entries instanceof Map) || items.length % 2) throw corrupt('its pickle has a malformed dictionary');
    for (let at = 0; at < items.length; at += 2) entries.set(items[at], items[at + 1]);
  }

  private call([callee, args]: unknown[]): void {
    if (!Array.isArray(args)) throw corrupt('its pickle has an object with no arguments');
    this.push(new Call(callee, args));
  }

  private build([state]: unknown[]): void {
    const target = this.top();
    if (target instanceof Call) target.state = state;
  }

  private refer([id]: unknown[]): void {
    const reference = new Persistent(id);
    this.persistent.push(reference);
    this.push(reference);
  }
}

/** Reads one pickle as plain data, and leaves the reader after it. */
export async function readPickle(reader: ByteReader): Promise<Pickle> {
  const machine = new Machine(reader);
  return { value: await machine.run(), persistent: machine.persistent };
}

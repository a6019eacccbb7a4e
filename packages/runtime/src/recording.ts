import { type Memory, partOf } from './gpu/memory.js';
import type { Work } from './gpu/work.js';
import type { Runtime } from './runtime.js';
import type { Tensor } from './tensor.js';

/** What a runtime notes while a function is being recorded. */
export interface Recorder {
  allocated(memory: Memory): void;
  dispatched(work: Work, operands: Memory[]): void;
  checked(indices: Memory, check: (integers?: Int32Array) => void): void;
  isInput(memory: Memory): boolean;
}

/**
 * A function's dispatches, with their operands as places in a table: the inputs, then the constants, then the
 * slots for results. Slots come from the pool for each run, so an idle recording holds only its constants.
 */
export class Recording implements Recorder {
  private readonly results = new Set<Memory>();
  private readonly constants = new Set<Memory>();
  private log: [Work, Memory[]][] = [];
  private readonly checks: [number, (integers?: Int32Array) => void][] = [];
  private steps: [Work, number[]][] = [];
  private readonly slotBytes: number[] = [];
  private outputs: { place: number; bytes: number }[] = [];

  constructor(
    private readonly rt: Runtime,
    private inputs: Memory[],
  ) {}

  allocated(memory: Memory): void {
    this.results.add(memory);
  }

  dispatched(work: Work, operands: Memory[]): void {
    operands.forEach((memory, i) => {
      if (work.launch.bindings[i].writable && !this.results.has(memory) && !memory.blocks[0].borrowed) {
        throw new Error(
          `replay and capture cannot record ${work.call.kernel.name}, which changes a tensor from outside the function`,
        );
      }
      this.use(memory);
    });
    this.log.push([work, operands]);
  }

  checked(indices: Memory, check: (integers?: Int32Array) => void): void {
    if (this.isInput(indices)) this.checks.push([this.inputs.indexOf(indices), check]);
  }

  isInput(memory: Memory): boolean {
    return this.inputs.includes(memory);
  }

  /**
   * Gives every operand its place. Results that shared a buffer share a slot, and slots are taken in the order of
   * those buffers, so a replay gets the same ones from the pool and finds its bind groups cached.
   */
  finish(outputs: Memory[]): void {
    for (const memory of outputs) this.use(memory);
    const places = new Map([...this.inputs, ...this.constants].map((memory, place) => [memory, place]));
    const firstSlot = places.size;
    const slots = new Map<string, number>();
    for (const memory of [...this.results].sort((a, b) => a.blocks[0].id - b.blocks[0].id)) {
      const key = String(memory.blocks.map(({ id }) => id));
      if (!slots.has(key))
        slots.set(key, this.slotBytes.push(memory.blocks.reduce((total, { bytes }) => total + bytes, 0)) - 1);
      places.set(memory, firstSlot + (slots.get(key) as number));
    }
    const placeOf = (memory: Memory): number => places.get(memory) as number;
    this.steps = this.log.map(([work, operands]) => [work, operands.map(placeOf)]);
    this.outputs = outputs.map((memory) => ({ place: placeOf(memory), bytes: memory.bytes }));
    [this.log, this.inputs] = [[], []];
    this.results.clear();
  }

  /** Takes slots from the pool for one run, and gives each dispatch its memory. */
  place(inputs: Memory[]): { steps: [Work, Memory[]][]; outputs: Memory[]; slots: Tensor[] } {
    for (const [input, check] of this.checks) check(inputs[input].integers);
    const slots = this.slotBytes.map((bytes) => this.rt.empty([bytes / 4]));
    const table = [...inputs, ...this.constants, ...slots.map(({ memory }) => memory)];
    return {
      steps: this.steps.map(([work, places]) => [work, places.map((place) => table[place])]),
      outputs: this.outputs.map(({ place, bytes }) => partOf(table[place], { bytes })),
      slots,
    };
  }

  dispose(): void {
    for (const memory of this.constants) this.rt.release(memory);
    this.constants.clear();
  }

  private use(memory: Memory): void {
    if (this.results.has(memory) || this.constants.has(memory) || this.isInput(memory)) return;
    memory.references++;
    this.constants.add(memory);
  }
}

import type { Memory } from './gpu/memory.js';
import { sizeClass } from './gpu/pool.js';
import type { Work } from './gpu/work.js';
import type { Runtime } from './runtime.js';

/** What a runtime notes while a function is being recorded. */
export interface Recorder {
  allocated(memory: Memory): void;
  dispatched(work: Work, operands: Memory[]): void;
  checked(indices: Memory, check: (integers?: Int32Array) => void): void;
}

/**
 * A function's dispatches, with their operands as places in a table: the inputs, then the constants, then the
 * slots for results. Slots come from the pool for each run, so an idle recording holds only its constants.
 */
export class Recording implements Recorder {
  private readonly results = new Set<Memory>();
  private readonly constants = new Set<Memory>();
  private readonly lastUses = new Map<Memory, number>();
  private log: [Work, Memory[]][] = [];
  private readonly checks: [number, (integers?: Int32Array) => void][] = [];
  private steps: [Work, number[]][] = [];
  private readonly slotBytes: number[] = [];
  private outputs: number[] = [];

  constructor(
    private readonly rt: Runtime,
    private inputs: Memory[],
  ) {}

  allocated(memory: Memory): void {
    this.results.add(memory);
  }

  dispatched(work: Work, operands: Memory[]): void {
    operands.forEach((memory, i) => {
      if (work.launch.bindings[i].writable && !this.results.has(memory)) {
        throw new Error(
          `replay cannot record ${work.call.kernel.name}, which changes a tensor from outside the function`,
        );
      }
      this.use(memory);
      this.lastUses.set(memory, this.log.length);
    });
    this.log.push([work, operands]);
  }

  checked(indices: Memory, check: (integers?: Int32Array) => void): void {
    if (this.inputs.includes(indices)) this.checks.push([this.inputs.indexOf(indices), check]);
  }

  /** Gives every operand its place. A slot passes to a later result of its size class after its last use. */
  finish(outputs: Memory[]): void {
    for (const memory of outputs) this.use(memory);
    const places = new Map([...this.inputs, ...this.constants].map((memory, place) => [memory, place]));
    const firstSlot = places.size;
    const free = new Map<number, number[]>();
    const classOf = ({ bytes, blocks }: Memory): number => (blocks.length > 1 ? bytes : sizeClass(bytes));
    const placeOf = (memory: Memory): number => {
      // An output's slot is its own and of its exact size, as it becomes a tensor.
      const [reused, bytes] = outputs.includes(memory)
        ? [undefined, memory.bytes]
        : [free.get(classOf(memory)), classOf(memory)];
      if (!places.has(memory)) places.set(memory, reused?.pop() ?? firstSlot + this.slotBytes.push(bytes) - 1);
      return places.get(memory) as number;
    };
    this.steps = this.log.map(([work, operands], step) => {
      const bound = operands.map(placeOf);
      for (const memory of new Set(operands)) {
        if (!this.results.has(memory) || outputs.includes(memory) || this.lastUses.get(memory) !== step) continue;
        free.set(classOf(memory), [...(free.get(classOf(memory)) ?? []), placeOf(memory)]);
      }
      return [work, bound];
    });
    this.outputs = outputs.map(placeOf);
    [this.log, this.inputs] = [[], []];
    this.results.clear();
    this.lastUses.clear();
  }

  /** Queues the work again, and returns the memory of the outputs. Call it inside a scope. */
  run(inputs: Memory[]): Memory[] {
    for (const [input, check] of this.checks) check(inputs[input].integers);
    const table = [...inputs, ...this.constants, ...this.slotBytes.map((bytes) => this.rt.empty([bytes / 4]).memory)];
    for (const [work, places] of this.steps)
      this.rt.queue.dispatch(
        work,
        places.map((place) => table[place]),
      );
    return this.outputs.map((place) => table[place]);
  }

  dispose(): void {
    for (const memory of this.constants) this.rt.release(memory);
    this.constants.clear();
  }

  private use(memory: Memory): void {
    if (this.results.has(memory) || this.constants.has(memory) || this.inputs.includes(memory)) return;
    memory.references++;
    this.constants.add(memory);
  }
}

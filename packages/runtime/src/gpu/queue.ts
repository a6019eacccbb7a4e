import { BufferUsage, dispatch, PARAMS_BYTES, writeParams } from '@deixis/kernels';
import { watchErrors } from './device.js';
import { failureOf, type Memory, spoil } from './memory.js';
import { nudgeUntil } from './nudge.js';
import { Pacer } from './pacer.js';
import type { Block } from './pool.js';
import { ProgramCache } from './programs.js';
import { Readback, type Staged } from './readback.js';
import type { PassTimer, Work } from './work.js';

/** Few enough that the GPU starts while the rest is still being encoded. */
const COMMANDS_PER_SUBMIT = 128;
/** How long a failed readback waits to hear that the cause is a lost device. */
const LOSS_NOTICE_MS = 250;

interface Dispatch {
  kind: 'dispatch';
  operands: Memory[];
  work: Work;
}

interface Read {
  kind: 'read';
  /** The first is read; a failure of any rejects. */
  operands: Memory[];
  resolve(bytes: ArrayBuffer): void;
  reject(error: Error): void;
  staged?: Staged[];
}

/** A call on the device that must wait until the commands before it are submitted. */
interface Call {
  kind: 'call';
  operands: Memory[];
  /** Whether it must also wait until their errors are traced. */
  needsTrace?(): boolean;
  run(): void;
}

type Command = Dispatch | Read | Call;

const PHASES: Record<Command['kind'], number> = { call: 0, dispatch: 1, read: 2 };

/**
 * Holds work in order until its shaders have compiled and its buffers are known to exist, then submits it in
 * batches of one compute pass. Errors arrive later still, and are traced from operands to results.
 */
export class CommandQueue {
  dispatches = 0;
  submits = 0;
  /** Why no more work can run. */
  closed?: Error;
  readonly closing = new AbortController();
  timer?: PassTimer;
  readonly programs: ProgramCache;
  readonly readback: Readback;
  private readonly commands: Command[] = [];
  private readonly params: GPUBuffer;
  private readonly paramValues = new DataView(new ArrayBuffer(COMMANDS_PER_SUBMIT * PARAMS_BYTES));
  private readonly pacer?: Pacer;
  private traced: Promise<void> = Promise.resolve();
  private untraced = 0;
  /** A dispatch has been left out since the last `flush`. */
  private skipped = false;
  /** Why a write to the app's buffer or texture failed, which no `read` need ever report. */
  private undelivered?: Error;
  private scheduled = false;
  private waiting = false;

  constructor(
    private readonly device: GPUDevice,
    pageBytes: number,
    aheadMs: number,
  ) {
    if (Number.isFinite(aheadMs)) this.pacer = new Pacer(device, aheadMs);
    this.params = device.createBuffer({
      size: this.paramValues.byteLength,
      usage: BufferUsage.UNIFORM | BufferUsage.COPY_DST,
    });
    this.programs = new ProgramCache(device, pageBytes, this.params);
    this.readback = new Readback(device);
    device.lost.then(({ message, reason }) => this.close(new Error(`The GPU device was lost: ${message || reason}`)));
  }

  dispatch(work: Work, operands: Memory[]): void {
    this.push({ kind: 'dispatch', operands, work });
  }

  /** `offset` and the length of `data` are multiples of 4. `data` may change as soon as this returns. */
  write(memory: Memory, offset: number, data: Uint8Array): void {
    const inUse = memory.blocks.some(({ queuedUses }) => queuedUses > 0);
    const bytes = inUse ? data.slice() : data;
    const run = (): void => {
      const pageBytes = memory.blocks[0].bytes;
      for (let done = 0; done < bytes.length; ) {
        const at = memory.offset + offset + done;
        const [page, start] = [Math.floor(at / pageBytes), at % pageBytes];
        const length = Math.min(bytes.length - done, pageBytes - start);
        this.device.queue.writeBuffer(memory.blocks[page].buffer, start, bytes.buffer, bytes.byteOffset + done, length);
        done += length;
      }
    };
    const call: Call = { kind: 'call', operands: [memory], run };
    if (inUse) this.push(call);
    else this.trace([call], watchErrors(this.device, run));
  }

  read(memory: Memory, alsoCheck: Memory[] = []): Promise<ArrayBuffer> {
    return new Promise((resolve, reject) =>
      this.push({ kind: 'read', operands: [memory, ...alsoCheck], resolve, reject }),
    );
  }

  /** Calls `run` once all queued work has been submitted or dropped. */
  afterSubmit(run: () => void): void {
    if (this.closed) run();
    else this.push({ kind: 'call', operands: [], run });
  }

  /**
   * Resolves once all queued work has been submitted, which is sooner than it is done. It waits for the GPU's verdict
   * only if something is known to have failed: a canvas's texture would not outlast that wait.
   */
  flush(): Promise<void> {
    return new Promise((resolve, reject) => {
      const run = (): void => {
        const failure = this.closed ?? this.undelivered;
        [this.undelivered, this.skipped] = [undefined, false];
        if (failure) reject(failure);
        else resolve();
      };
      this.push({ kind: 'call', operands: [], needsTrace: () => this.skipped, run });
    });
  }

  /** For memory that is about to be overwritten: its failure passes to earlier work, but not to later. */
  forgetFailure(memory: Memory): void {
    if (!memory.failure) return;
    const run = (): void => {
      memory.failure = undefined;
    };
    this.push({ kind: 'call', operands: [], needsTrace: () => true, run });
  }

  retire(block: Block): void {
    const run = (): void => {
      this.programs.forgetBlock(block);
      if (!block.borrowed) block.buffer.destroy();
    };
    if (block.queuedUses > 0) this.afterSubmit(run);
    else run();
  }

  close(reason: Error): void {
    if (this.closed) return;
    this.closed = reason;
    for (const command of this.commands.splice(0)) {
      if (command.kind === 'read') command.reject(reason);
      else if (command.kind === 'call' && command.operands.length === 0) command.run();
    }
    this.programs.clear();
    this.readback.destroy();
    this.params.destroy();
    this.closing.abort(reason);
  }

  private push(command: Command): void {
    if (this.closed) throw this.closed;
    for (const { blocks } of command.operands) for (const block of blocks) block.queuedUses++;
    if (this.commands.push(command) >= COMMANDS_PER_SUBMIT) this.drain();
    if (this.scheduled) return;
    this.scheduled = true;
    queueMicrotask(() => {
      this.scheduled = false;
      this.drain();
    });
  }

  private drain(): void {
    while (!this.waiting && this.commands.length > 0) {
      const batch = this.nextBatch();
      const verdicts = pendingVerdicts(batch);
      if (this.pacer?.busy && batch.some(({ kind }) => kind === 'dispatch')) verdicts.push(this.pacer.busy);
      if (this.untraced > 0 && batch.some((command) => command.kind === 'call' && command.needsTrace?.()))
        verdicts.push(this.traced);
      this.waiting = verdicts.length > 0;
      if (this.waiting) {
        Promise.all(verdicts).then(() => {
          this.waiting = false;
          this.drain();
        });
      } else {
        this.commands.splice(0, batch.length);
        for (const { operands } of batch)
          for (const { blocks } of operands) for (const block of blocks) block.queuedUses--;
        this.trace(
          batch,
          watchErrors(this.device, () => this.submit(batch)),
        );
      }
    }
  }

  /** Calls, then dispatches, then reads: what one submit with one pass can hold in order. */
  private nextBatch(): Command[] {
    const batch = this.commands.slice(0, COMMANDS_PER_SUBMIT);
    let filled = 0;
    const end = batch.findIndex((command, i) => {
      if (i > 0 && PHASES[command.kind] < PHASES[batch[i - 1].kind]) return true;
      if (command.kind !== 'dispatch' || !this.pacer) return false;
      const isFirst = filled === 0;
      filled += this.pacer.shareOf(command.work);
      return filled > 1 && !isFirst;
    });
    return end < 0 ? batch : batch.slice(0, end);
  }

  private submit(batch: Command[]): void {
    for (const command of batch) if (command.kind === 'call') command.run();
    if (batch.at(-1)?.kind === 'call') return;

    const encoder = this.device.createCommandEncoder();
    const shared = this.timer ? undefined : encoder.beginComputePass();
    let offset = 0;
    for (const command of batch) {
      if (command.kind !== 'dispatch') continue;
      const {
        launch,
        cached: { id, program },
      } = command.work;
      if (!program || command.operands.some(failureOf)) {
        this.skipped = true;
        continue;
      }
      const pass = shared ?? (this.timer as PassTimer).beginPass(encoder, command.work);
      writeParams(this.paramValues, offset, launch);
      pass.setPipeline(program.pipeline);
      pass.setBindGroup(0, this.programs.bindGroup(id, program, launch, command.operands), [offset]);
      dispatch(pass, launch);
      if (!shared) pass.end();
      offset += PARAMS_BYTES;
      this.dispatches++;
    }
    shared?.end();
    for (const command of batch) {
      if (command.kind !== 'read' || command.operands.some(failureOf)) continue;
      command.staged = this.readback.stage(encoder, command.operands[0]);
    }
    if (offset > 0) this.device.queue.writeBuffer(this.params, 0, this.paramValues.buffer, 0, offset);
    this.device.queue.submit([encoder.finish()]);
    this.submits++;
    if (offset > 0)
      this.pacer?.submitted(batch.flatMap((command) => (command.kind === 'dispatch' ? command.work : [])));
  }

  /** Once the batch's verdict is in, marks what it spoiled, and settles its reads. */
  private trace(batch: Command[], verdict: Promise<Error | undefined>): void {
    const results = batch.map((command) =>
      command.kind === 'read' && command.staged ? this.collect(command.staged) : undefined,
    );
    this.untraced++;
    this.traced = Promise.all([verdict, this.traced]).then(([batchError]) => {
      this.untraced--;
      batch.forEach((command, i) => {
        const { operands } = command;
        const failed = operands.find(failureOf);
        const failure =
          (failed && failureOf(failed)) ??
          (command.kind === 'dispatch' ? command.work.cached.error : undefined) ??
          batchError;
        if (command.kind === 'read') {
          Promise.resolve(results[i]).then((bytes) => {
            if (bytes instanceof ArrayBuffer && !failure && !this.closed) command.resolve(bytes);
            else command.reject(this.closed ?? failure ?? (bytes as Error));
          });
        } else if (failure) {
          if (command.kind === 'dispatch' && writesToApp(command)) this.undelivered ??= failure;
          operands.forEach((memory, j) => {
            if (command.kind === 'call' || command.work.launch.bindings[j].writable) spoil(memory, failure);
          });
        }
      });
    });
  }

  private async collect(staged: Staged[]): Promise<ArrayBuffer | Error> {
    let bytes!: Promise<ArrayBuffer>;
    watchErrors(this.device, () => {
      bytes = this.readback.collect(staged);
    });
    nudgeUntil(this.device, bytes);
    try {
      return await bytes;
    } catch (cause) {
      await Promise.race([this.device.lost, new Promise((resolve) => setTimeout(resolve, LOSS_NOTICE_MS))]);
      return new Error(`Cannot read from the GPU: ${(cause as Error).message}`, { cause });
    }
  }
}

function writesToApp({ work: { launch }, operands }: Dispatch): boolean {
  if (launch.texture?.layout.storageTexture) return true;
  return operands.some(({ blocks }, i) => launch.bindings[i].writable && blocks[0].borrowed);
}

function pendingVerdicts(batch: Command[]): Promise<void>[] {
  const verdicts: Promise<void>[] = [];
  for (const command of batch) {
    if (command.kind === 'dispatch' && command.work.cached.pending) verdicts.push(command.work.cached.pending);
    for (const { blocks } of command.operands) for (const { pending } of blocks) if (pending) verdicts.push(pending);
  }
  return verdicts;
}

import type { ModelFile } from '@deixis/models';
import type { Runtime, TuningTable } from '@deixis/runtime';

export const hostNames = ['chromium', 'node'] as const;
export type HostName = (typeof hostNames)[number];

/** All that a job can reach. A job uses no API of Node or of the page, so it runs in either. */
export interface Host {
  readonly name: HostName;
  /** The device, requested on first use. Ask for it first: without one, the job starts again on a software adapter. */
  runtime(): Promise<Runtime>;
  /** The files that the command granted under `key`. */
  folder(key: string): HostFolder;
  /** Replaces the status line. */
  progress(progress: Progress): void;
  /** Adds a line to standard error. */
  note(text: string): void;
  /** Hands the command one part of a result that may be too large to hold whole. */
  emit(part: unknown): Promise<void>;
}

export interface Progress {
  label: string;
  done?: number;
  total?: number;
  unit?: 'bytes';
  detail?: string;
}

/** Files by relative path, with `/` between folders. A missing file is `undefined`. */
export interface Files {
  open(path: string): Promise<ModelFile | undefined>;
  /** Writes the file whole or not at all. */
  write(path: string, bytes: Uint8Array): Promise<void>;
}

/** Serves wherever the libraries take a model's files or a data folder. */
export interface HostFolder extends Files {
  /** As the user gave it, for messages. */
  readonly name: string;
  read(path: string): Promise<Uint8Array | undefined>;
}

/** What a command lets its job see. */
export interface Grant {
  /** A folder that exists, or a model's hub name or URL. */
  location: string;
  writable?: boolean;
}

export type Grants = Record<string, Grant>;

/** What a host is sent. It and every `Message` travel as JSON. */
export interface Task {
  job: string;
  input: unknown;
  grants: Grants;
  /** A table that must fit the adapter, or those saved for any adapter. */
  tuning?: { named?: TuningTable; saved?: TuningTable[] };
  /** Set when another way to get a device remains, because a broken driver may never answer. */
  deviceTimeoutMs?: number;
}

export type Update =
  { kind: 'progress'; progress: Progress } | { kind: 'note'; text: string } | { kind: 'part'; part: unknown };

export type Outcome = { kind: 'result'; result: unknown } | { kind: 'failure' | 'no-device'; message: string };

export type Message = Update | Outcome;

export function isOutcome(message: Message): message is Outcome {
  return message.kind === 'result' || message.kind === 'failure' || message.kind === 'no-device';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function asFolder(name: string, files: Files): HostFolder {
  return {
    ...files,
    name,
    read: async (path) => {
      const file = await files.open(path);
      return file && new Uint8Array(await new Response(file.stream).arrayBuffer());
    },
  };
}

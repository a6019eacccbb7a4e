import type { TrainingProgress, TrainingResult } from '@deixis/dialogue';
import type { Runtime } from '@deixis/runtime';
import type { Host, HostFolder } from '../hosts/host.js';

/** Something that a task reads, which the user names with `--with KEY=LOCATION` or an option of its own. */
export interface Input {
  /** A `model` is a folder, hub name or URL. A `text` is one UTF-8 file. A `cache` is a folder to write to. */
  kind: 'model' | 'folder' | 'text' | 'cache';
  /** The default. With none, the task gets the input only if the user names it. */
  location?: string | null;
  /** Or the default is one of the models that come with Deixis. */
  shipped?: 'resolver' | 'detector';
  /** Only `data` is required, unless it says this. */
  optional?: boolean;
}

/** By key. `data` is always among them, as a folder unless the task says otherwise. */
export type Inputs = Record<string, Input>;

export interface NamedText {
  name: string;
  text: string;
}

/** The inputs that were found, as they travel to the job. */
export interface Supplied {
  folders: string[];
  texts: Record<string, NamedText>;
}

export interface TaskContext extends Pick<Host, 'progress' | 'note'> {
  /** Absent where the task takes its data as a text. */
  data: HostFolder;
  folder(key: string): HostFolder | undefined;
  text(key: string): NamedText | undefined;
}

export interface TrainingContext<Recipe> extends TaskContext {
  runtime: Runtime;
  out: HostFolder;
  /** With the user's changes, so not yet validated. */
  recipe: Recipe;
  onProgress(progress: TrainingProgress): void;
}

/** A task of `deixis train`. Its file loads in Node and in the page, so it uses the API of neither. */
export interface TrainingTask<Recipe = unknown> {
  /** The first is the default. */
  recipes: Readonly<Record<string, Recipe>>;
  inputs?(recipe: Recipe): Inputs;
  train(context: TrainingContext<Recipe>): Promise<TrainingResult>;
  /** A command that uses the model in the folder `out`. */
  hint?(out: string): string;
}

export interface ScoringContext<Settings> extends TaskContext {
  /** Starts a device. There is none where `--predictions` is given. */
  runtime(): Promise<Runtime>;
  split: string;
  limit?: number;
  descriptions?: string;
  /** With the user's changes, so not yet validated. */
  settings: Settings;
}

export interface Scored<Scores> {
  scores: Scores;
  /** What `--out` receives. */
  submission?: string;
}

/** A task of `deixis eval`. `--model` is the input `model`, and `--predictions` the input `predictions`. */
export interface ScoringTask<Scores = unknown, Settings = Record<string, unknown>> {
  /** The first is the default. */
  splits: readonly string[];
  inputs?: Inputs;
  /** More inputs, whose defaults depend on the settings. */
  inputsFor?(settings: Settings): Inputs;
  /** The defaults of what `--set` can change. */
  settings?: Settings;
  evaluate(context: ScoringContext<Settings>): Promise<Scored<Scores>>;
  format(scores: Scores): string;
}

export function taskContext(host: Pick<Host, 'folder' | 'progress' | 'note'>, supplied: Supplied): TaskContext {
  const folder: TaskContext['folder'] = (key) => (supplied.folders.includes(key) ? host.folder(key) : undefined);
  return {
    data: folder('data') as HostFolder,
    folder,
    text: (key) => supplied.texts[key],
    progress: host.progress,
    note: host.note,
  };
}

/** The input of a recipe that names a model to start from. */
export function encoderInput({ encoder }: { encoder: string | null }): Inputs {
  return { encoder: { kind: 'model', location: encoder } };
}

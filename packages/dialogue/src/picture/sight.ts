import { DEFAULT_GROUNDER, type ImageInput, type ModelSource, pipeline, type SourceOptions } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import type { BareConversation, Conversation, SceneObject } from '../conversation.js';
import type { Detector } from '../detector/detector.js';
import { type Folder, validate } from '../folder.js';
import { findMentions } from '../references/phrase-finder.js';
import { type Reference, referencesSchema } from '../references/reference.js';
import { openSource } from '../resolver/files.js';
import type { Grounding, View } from './view.js';

/** The source options apply to loading the two models, which happens when each is first needed. */
export interface PictureOptions extends SourceOptions {
  /** Describes objects that have only a box; by default the shipped detector. */
  detector?: ModelSource | Folder;
  /** Finds the objects of a conversation that lists none; by default OWL-ViT. */
  grounder?: ModelSource | Folder;
  /** What the last user message refers to, from DREx or an LLM. The dialogue's own noun phrases are looked for too. */
  references?: Reference[];
}

/** Holds one value, until it is asked for another key's. */
class Slot<Value extends { dispose(): void }> {
  #key: unknown;
  #value?: Value;

  async get(key: unknown, make: () => Promise<Value>): Promise<Value> {
    if (this.#value && this.#key === key) return this.#value;
    this.dispose();
    [this.#key, this.#value] = [key, await make()];
    return this.#value;
  }

  dispose(): void {
    this.#value?.dispose();
    [this.#key, this.#value] = [undefined, undefined];
  }
}

/** A canvas, an array or a path may show something else by the next call. */
const cannotChange = (image: ImageInput): boolean =>
  /Blob|File|ImageBitmap/.test(Object.prototype.toString.call(image));

/** A resolver's eyes. It keeps the models, and the last picture, from one call to the next. */
export class Sight {
  readonly #detector = new Slot<Detector>();
  readonly #grounder = new Slot<Grounding>();
  readonly #view = new Slot<View>();
  #queue: Promise<unknown> = Promise.resolve();
  #disposed = false;

  constructor(private readonly runtime: Runtime) {}

  /** The conversation's objects, described or found from its picture. Calls take turns, since each may replace what is kept. */
  see(conversation: Conversation | BareConversation, options: PictureOptions): Promise<SceneObject[]> {
    const seen = this.#queue.then(() => {
      if (this.#disposed) throw new Error('The resolver has been disposed.');
      return conversation.objects ? this.#describe(conversation, options) : this.#find(conversation, options);
    });
    // A model that was loading when `dispose` came is freed here.
    this.#queue = seen.catch(() => {}).then(() => this.#disposed && this.dispose());
    return seen;
  }

  dispose(): void {
    this.#disposed = true;
    for (const slot of [this.#view, this.#grounder, this.#detector]) slot.dispose();
  }

  async #describe({ image, objects }: Conversation, options: PictureOptions): Promise<SceneObject[]> {
    const [{ loadDetector }, { seeObjects }] = await Promise.all([
      import('../detector/files.js'),
      import('../detector/see.js'),
    ]);
    const model = options.detector;
    const detector = await this.#detector.get(model, () => loadDetector({ ...options, runtime: this.runtime, model }));
    return seeObjects(detector, image as ImageInput, objects, options.signal);
  }

  async #find({ image, messages }: BareConversation, options: PictureOptions): Promise<SceneObject[]> {
    const { grounder = DEFAULT_GROUNDER, signal } = options;
    const references = [
      ...validate(referencesSchema, options.references ?? [], 'references'),
      ...findMentions(messages),
    ];
    if (references.length === 0) return [];
    const [{ findObjects }, { View }] = await Promise.all([import('./find.js'), import('./view.js')]);
    const find = await this.#grounder.get(grounder, async () => {
      this.#view.dispose();
      return pipeline('zero-shot-object-detection', await openSource(grounder, options), {
        ...options,
        runtime: this.runtime,
      });
    });
    const view = await this.#view.get(cannotChange(image) ? image : {}, () => View.of(find, image, signal));
    return findObjects(references, {
      ask: (queries) => view.ask(queries, signal),
      colours: (boxes) => view.colours(boxes),
    });
  }
}

import { type ModelSource, readCheckpoint, type SourceOptions, Weights } from '@deixis/models';
import type { Runtime, Tensor } from '@deixis/runtime';
import type { Folder } from '../folder.js';
import { splitWords } from '../language/words.js';
import { openSource, readVocabulary } from '../resolver/files.js';
import { Resolver } from '../resolver/resolver.js';
import { lastMessage, type SimmcExamples } from './examples.js';
import type { Recipe } from './recipes.js';

const SPECIAL_TOKENS = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]'];
/** Twice BERT's, for layers a fraction as wide. */
const INITIAL_SPREAD = 0.04;

export interface Start {
  runtime: Runtime;
  recipe: Recipe;
  encoder: ModelSource | Folder | null;
  examples: SimmcExamples;
}

function ownVocabulary({ training, judged }: SimmcExamples): string[] {
  const examples = [...Object.values(training).flat(), ...judged];
  const words = examples.flatMap((example) => splitWords(lastMessage(example)));
  return [...SPECIAL_TOKENS, ...new Set(words.map(({ text }) => text))];
}

/** The resolver that a stage of training starts with. It takes over `tensors`, which are those trained already. */
export async function startResolver(
  start: Start,
  tensors: Map<string, Tensor>,
  options: SourceOptions,
): Promise<Resolver> {
  const { runtime, recipe, encoder, examples } = start;
  const { architecture } = recipe;
  const fallback = Weights.random(runtime, { seed: recipe.seed, std: INITIAL_SPREAD });
  const onDispose = (): void => {
    for (const tensor of tensors.values()) tensor.dispose();
    fallback.dispose();
  };
  try {
    const files = encoder === null ? undefined : await openSource(encoder, options);
    const vocabulary = files ? await readVocabulary(files, options) : ownVocabulary(examples);
    if (files) {
      const bare = (name: string): string => name.replace(/^bert\./, '');
      const wanted = (name: string): boolean =>
        name.startsWith('embeddings.') ||
        Number(/^encoder\.layer\.(\d+)\./.exec(name)?.[1]) < architecture.encoder.layers;
      const select = (name: string): boolean => wanted(bare(name)) && !tensors.has(bare(name));
      for (const [name, tensor] of await readCheckpoint(runtime, files, { ...options, select }))
        tensors.set(bare(name), tensor);
    }
    const weights = Weights.from(tensors, { fallback });
    const resolver = await Resolver.create({ runtime, architecture, vocabulary, weights, onDispose });
    const lacking = [...fallback.parameters.keys()].find((name) => /^(embeddings|encoder)\./.test(name));
    if (files && lacking) throw new Error(`${files.name} has no tensor "${lacking}"; the encoder must be a BERT`);
    return resolver;
  } catch (error) {
    onDispose();
    throw error;
  }
}

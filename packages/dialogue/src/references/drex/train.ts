import { GPT2LMHeadModel, type ModelSource } from '@deixis/models';
import { type Folder, validate } from '../../folder.js';
import { epochBatches, fingerprint } from '../../loop/order.js';
import { type RunOptions, type TrainingResult, train } from '../../loop/train.js';
import { makeBlueprint } from '../../pretrained/blueprint.js';
import { saveModel, startModel } from '../../pretrained/weights.js';
import { Random } from '../../random.js';
import { type Agreement, agreement } from '../agreement.js';
import { type Label, readLabels } from '../labels.js';
import { referencesText } from '../reference.js';
import { Drex, type Example, VERSION } from './drex.js';
import { Format, promptText, SEPARATORS } from './format.js';
import { type DrexRecipe, drexRecipeSchema } from './recipes.js';

type Validation = Pick<Agreement, 'exact' | 'f1'>;

export interface DrexTrainingOptions extends RunOptions<Validation> {
  /** A folder of labels, of which only `train.jsonl` is read. */
  data: Folder;
  recipe: DrexRecipe;
  /** Where to find the recipe's GPT-2, if not on the hub. */
  encoder?: ModelSource | Folder;
}

function holdOut(labels: Label[], { heldOut, seed }: DrexRecipe): [Label[], Label[]] {
  const dialogues = new Random(seed).shuffled([...new Set(labels.map(({ dialogue }) => dialogue))]);
  const held = new Set(dialogues.slice(0, Math.max(1, Math.round(heldOut * dialogues.length))));
  if (held.size >= dialogues.length)
    throw new Error(`${dialogues.length} labelled dialogues are too few to train on and hold some out`);
  return [labels.filter(({ dialogue }) => !held.has(dialogue)), labels.filter(({ dialogue }) => held.has(dialogue))];
}

export async function trainDrex(options: DrexTrainingOptions): Promise<TrainingResult<Validation>> {
  const { runtime, signal } = options;
  const recipe = validate(drexRecipeSchema, options.recipe, 'recipe');
  const { history, batchSize, seed } = recipe;
  // A teacher's replies are stored as they arrive, in no fixed order.
  const labels = [...(await readLabels(options.data, 'train')).values()].sort(
    (a, b) => a.dialogue - b.dialogue || a.turn - b.turn,
  );
  const [taught, held] = holdOut(labels, recipe);

  const start = async () => {
    const texts = taught.flatMap(({ messages, references }) => [
      promptText(messages, history),
      referencesText(references),
      ...SEPARATORS,
    ]);
    const blueprint = await makeBlueprint(recipe, { encoder: options.encoder, texts });
    const config = { ...blueprint.config, architectures: ['GPT2LMHeadModel'], tie_word_embeddings: true };
    const model = await startModel(runtime, blueprint, (weights) => new GPT2LMHeadModel(weights, config), seed);
    const format = new Format(blueprint.tokenizer, history, model.transformer.maxLength);
    const examples = taught.map(({ messages, references }) => ({
      prompt: format.prompt(messages),
      target: format.target(references),
    }));
    const words = [...new Set(examples.flatMap(({ target }) => target))];
    const drex = new Drex(runtime, model, blueprint.tokenizer, { version: VERSION, history, words });
    return {
      parameters: model.parameters,
      batch: epochBatches(examples, { batchSize, seed, sizeOf: ({ prompt, target }) => prompt.length + target.length }),
      loss: (batch: Example[]) => drex.loss(batch),
      validate: async (): Promise<Validation> => {
        const written = await drex.extract(
          held.map(({ messages }) => messages),
          { signal },
        );
        const { exact, f1 } = agreement(
          held.map(({ references }) => references),
          written,
        );
        return { exact, f1 };
      },
      merit: ({ f1 }: Validation) => f1,
      save: (out: RunOptions['out']) => saveModel(out, blueprint, model, { drex: drex.settings }),
      dispose: () => drex.dispose(),
    };
  };
  return train({ ...options, recipe, data: fingerprint(labels), start });
}

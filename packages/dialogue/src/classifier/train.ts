import {
  BertForSequenceClassification,
  GPT2ForSequenceClassification,
  type ModelConfig,
  type ModelSource,
  Weights,
} from '@deixis/models';
import { type Folder, validate } from '../folder.js';
import { loopOver } from '../loop/epochs.js';
import { fingerprintEach } from '../loop/order.js';
import { type RunOptions, type TrainingResult, train } from '../loop/train.js';
import { type Blueprint, makeBlueprint } from '../pretrained/blueprint.js';
import { classifierTrainee, type Labelled } from '../pretrained/classify.js';
import { withSettings } from '../pretrained/tokenizer-files.js';
import { saveModel, startModel } from '../pretrained/weights.js';
import { Random } from '../random.js';
import { type LabelledText, readLabelledTexts, type TextFile } from './examples.js';
import { type ClassifierRecipe, classifierRecipeSchema, classifierRecipes } from './recipes.js';

export interface ClassifierOptions extends RunOptions<{ accuracy: number }> {
  /** CSV or JSON Lines. */
  data: TextFile;
  /** By default a share of `data` is held out. */
  validation?: TextFile;
  recipe?: ClassifierRecipe;
  /** Where to find the recipe's encoder, if not on the hub. */
  encoder?: ModelSource | Folder;
}

const CLASS_PREFIXES: Record<string, string> = {
  bert: 'Bert',
  roberta: 'Roberta',
  'xlm-roberta': 'XLMRoberta',
  distilbert: 'DistilBert',
  gpt2: 'GPT2',
};
const MOST_LABELS = 10_000;

/** The texts to validate on. A repeated text is on one side only, and each label keeps a text to train on. */
function heldOutTexts(examples: LabelledText[], { holdOut, seed }: ClassifierRecipe): Set<string> {
  const byLabel = new Map<string, Set<string>>();
  for (const { text, label } of examples) byLabel.set(label, (byLabel.get(label) ?? new Set<string>()).add(text));
  const random = new Random(seed);
  const share = (size: number): number => Math.min(size - 1, Math.ceil(holdOut * size));
  return new Set([...byLabel.values()].flatMap((texts) => random.sample([...texts], share(texts.size))));
}

/** Gives the blueprint the head, and the padding, that transformers expects of a classifier. */
function asClassifier(blueprint: Blueprint, labels: string[]): Blueprint {
  const { model_type: type = '' } = blueprint.config;
  if (!Object.hasOwn(CLASS_PREFIXES, type))
    throw new Error(
      `A classifier starts from a model of type ${Object.keys(CLASS_PREFIXES).join(', ')}, not "${type}"`,
    );
  const config: ModelConfig = {
    ...blueprint.config,
    architectures: [`${CLASS_PREFIXES[type]}ForSequenceClassification`],
    problem_type: 'single_label_classification',
    id2label: Object.fromEntries(labels.entries()),
    label2id: Object.fromEntries(labels.map((label, id) => [label, id])),
  };
  if (type !== 'gpt2') return { ...blueprint, config };
  const pad = blueprint.tokenizer.tokenId('<|endoftext|>') ?? blueprint.tokenizer.padId;
  const tokenizerFiles = withSettings(blueprint.tokenizerFiles, { pad_token: blueprint.tokenizer.decode([pad]) });
  return { ...blueprint, tokenizerFiles, config: { ...config, pad_token_id: pad } };
}

/** Fine-tunes an encoder on texts and labels. `out` then opens in `pipeline` and in transformers. */
export async function trainClassifier(options: ClassifierOptions): Promise<TrainingResult<{ accuracy: number }>> {
  const { runtime, data, validation, signal } = options;
  const recipe = validate(classifierRecipeSchema, options.recipe ?? classifierRecipes.small, 'recipe');
  const all = readLabelledTexts(data, recipe.columns);
  const labels = [...new Set(all.map(({ label }) => label))].sort(new Intl.Collator('en', { numeric: true }).compare);
  if (labels.length < 2 || labels.length > MOST_LABELS)
    throw new Error(
      `A classifier needs from 2 to ${MOST_LABELS} different labels, and ${data.name} has ${labels.length}`,
    );
  const heldOut = validation ? new Set() : heldOutTexts(all, recipe);
  const learnt = all.filter(({ text }) => !heldOut.has(text));
  const held = validation ? readLabelledTexts(validation, recipe.columns) : all.filter(({ text }) => heldOut.has(text));
  if (!held.length || !learnt.length) throw new Error(`${data.name} has too few texts of each label to hold some out`);

  const texts = learnt.map(({ text }) => text);
  const blueprint = asClassifier(await makeBlueprint(recipe, { encoder: options.encoder, texts }), labels);
  const { config, tokenizer } = blueprint;
  const Class = config.model_type === 'gpt2' ? GPT2ForSequenceClassification : BertForSequenceClassification;
  const build = (weights: Weights): InstanceType<typeof Class> => new Class(weights, config);
  let window = 0;
  Weights.describe((weights) => {
    const model = build(weights);
    window = ('bert' in model ? model.bert : model).embeddings.maxLength;
  });
  const limit = { maxLength: Math.min(recipe.maxLength ?? window, window), truncation: recipe.truncate };
  const tokenizerFiles = withSettings(blueprint.tokenizerFiles, { model_max_length: limit.maxLength });
  const targets = new Map(labels.map((label, id) => [label, id]));
  const encode = (examples: LabelledText[], { name }: TextFile): Labelled[] =>
    examples.map(({ text, label, line }) => {
      const target = targets.get(label);
      if (target === undefined) throw new Error(`${name}, line ${line}: ${data.name} has no label "${label}"`);
      try {
        return { encoding: tokenizer.encode(text, limit), target };
      } catch (cause) {
        throw new Error(`${name}, line ${line}: ${(cause as Error).message} The setting is truncate=true.`, { cause });
      }
    });
  const [training, validating] = [encode(learnt, data), encode(held, validation ?? data)];

  return train({
    ...options,
    recipe: loopOver(training.length, recipe),
    identity: { recipe, encoder: { ...config, id2label: null, label2id: null, vocab_size: null } },
    data: fingerprintEach([labels, ...training, ...validating]),
    start: async () => {
      const model = await startModel(runtime, blueprint, build, recipe.seed);
      const classifier = { runtime, model, padId: tokenizer.padId };
      return {
        ...classifierTrainee(classifier, { training, validation: validating }, recipe, signal),
        save: (out) => saveModel(out, { ...blueprint, tokenizerFiles }, model),
      };
    },
  });
}

import { BertForSequenceClassification } from '../architectures/bert.js';
import type { GPT2ForSequenceClassification } from '../architectures/gpt2-classifier.js';
import { fromCheckpoint } from '../pretrained.js';
import type { TextInput } from '../tokenizer/tokenizer.js';
import { type LabelScore, rankLabels } from './label-scores.js';
import { type CallOptions, type Task, type TaskContext, TextRunner } from './runner.js';

export async function textClassification(context: TaskContext): Promise<Task<TextInput, LabelScore[], CallOptions>> {
  const { runtime, files, config } = context;
  const Class =
    config.model_type === 'gpt2'
      ? (await import('../architectures/gpt2-classifier.js')).GPT2ForSequenceClassification
      : BertForSequenceClassification;
  const model = await fromCheckpoint<BertForSequenceClassification | GPT2ForSequenceClassification>(
    runtime,
    files,
    (weights) => new Class(weights, config),
    context.options,
  );
  const runner = new TextRunner(context, 'bert' in model ? model.bert : model);
  const classify = runner.replayed((batch) => model.forward(batch).logits);
  return {
    model,
    async run(texts, options) {
      const rows = await runner.run(runner.encode(texts, options), options, classify);
      return rows.map((logits) => rankLabels(logits, model.labels, config));
    },
  };
}

import { BertForSequenceClassification } from '../architectures/bert.js';
import type { GPT2ForSequenceClassification } from '../architectures/gpt2-classifier.js';
import { fromCheckpoint } from '../pretrained.js';
import type { TextInput } from '../tokenizer/tokenizer.js';
import { type CallOptions, type Task, type TaskContext, TextRunner } from './runner.js';

export interface LabelScore {
  label: string;
  /** A softmax over the labels; a sigmoid for one label or a multi-label model; the logit itself for regression. */
  score: number;
  logit: number;
}

function scoresOf(logits: number[], problem: unknown): number[] {
  if (problem === 'regression') return logits;
  if (problem === 'multi_label_classification' || logits.length === 1)
    return logits.map((logit) => 1 / (1 + Math.exp(-logit)));
  const largest = logits.reduce((a, b) => Math.max(a, b));
  const weights = logits.map((logit) => Math.exp(logit - largest));
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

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
      return rows.map((logits) =>
        scoresOf([...logits], config.problem_type)
          .map((score, id) => ({ label: model.labels[id], score, logit: logits[id] }))
          .sort((a, b) => b.logit - a.logit),
      );
    },
  };
}

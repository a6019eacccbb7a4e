import { softmax } from '@deixis/runtime';
import { BertForTokenClassification } from '../architectures/bert.js';
import { fromCheckpoint } from '../pretrained.js';
import { AGGREGATIONS, type Aggregation, type Entity, entitiesOf } from './entities.js';
import { type CallOptions, type Task, type TaskContext, TextRunner } from './runner.js';

export interface EntityOptions extends CallOptions {
  /** By default `first` with a WordPiece tokenizer, so that no entity ends inside a word, and otherwise `simple`. */
  aggregation?: Aggregation;
}

export async function tokenClassification(context: TaskContext): Promise<Task<string, Entity[], EntityOptions>> {
  const { runtime, files, config, tokenizer } = context;
  const model = await fromCheckpoint(
    runtime,
    files,
    (weights) => new BertForTokenClassification(weights, config),
    context.options,
  );
  const runner = new TextRunner(context, model.bert);
  const classify = runner.replayed((batch) => softmax(model.forward(batch).logits));
  const { labels } = model;
  const { before, after } = tokenizer.frame;
  return {
    model,
    async run(texts, options) {
      const { aggregation = tokenizer.isWordPiece ? 'first' : 'simple' } = options;
      if (!AGGREGATIONS.includes(aggregation)) {
        throw new Error(`The aggregation ${JSON.stringify(aggregation)} is not one of ${AGGREGATIONS.join(', ')}.`);
      }
      if (texts.some((text) => typeof text !== 'string'))
        throw new Error('Token classification takes single texts, as strings.');
      const encodings = runner.encode(texts, options);
      const rows = await runner.run(encodings, options, classify);
      return texts.map((text, index) => {
        const spans = tokenizer.spans(text, encodings[index].ids.length - before - after);
        const tokens = spans.map((span, position) => {
          const scores = rows[index].subarray((before + position) * labels.length).subarray(0, labels.length);
          const best = scores.reduce((leader, score, id) => (score > scores[leader] ? id : leader), 0);
          return { ...span, label: labels[best], score: scores[best] };
        });
        return entitiesOf(text, tokens, aggregation);
      });
    },
  };
}

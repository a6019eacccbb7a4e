import type { TokenSpan } from '../tokenizer/definitions.js';

/** `simple` joins neighbouring tokens of a kind; `first` gives each word its first token's label beforehand. */
export const AGGREGATIONS = ['simple', 'first', 'none'] as const;
export type Aggregation = (typeof AGGREGATIONS)[number];

export interface Entity {
  label: string;
  score: number;
  /** The input's own characters from `start` to `end`. */
  text: string;
  start: number;
  end: number;
}

export type LabelledToken = TokenSpan & { label: string; score: number };

function runsOf(
  tokens: LabelledToken[],
  joins: (previous: LabelledToken, token: LabelledToken) => boolean,
): LabelledToken[][] {
  const runs: LabelledToken[][] = [];
  for (const [index, token] of tokens.entries()) {
    if (index > 0 && joins(tokens[index - 1], token)) runs[runs.length - 1].push(token);
    else runs.push([token]);
  }
  return runs;
}

const merged = (run: LabelledToken[]): LabelledToken => ({ ...run[0], end: run[run.length - 1].end });
const kindOf = ({ label }: LabelledToken): string => label.replace(/^[BI]-/, '');

/** Groups tokens by their B- and I- labels, and leaves out those labelled O. */
export function entitiesOf(text: string, tokens: LabelledToken[], aggregation: Aggregation): Entity[] {
  let spans = aggregation === 'first' ? runsOf(tokens, (_, token) => token.continuesWord).map(merged) : tokens;
  if (aggregation !== 'none') {
    spans = runsOf(spans, (previous, token) => kindOf(previous) === kindOf(token) && !token.label.startsWith('B-')).map(
      (run) => ({
        ...merged(run),
        label: kindOf(run[0]),
        score: run.reduce((total, { score }) => total + score, 0) / run.length,
      }),
    );
  }
  return spans
    .filter(({ label }) => label !== 'O')
    .map(({ label, score, start, end }) => ({ label, score, text: text.slice(start, end), start, end }));
}

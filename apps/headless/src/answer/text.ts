import { styleText } from 'node:util';
import { columns, percent } from '../io/format.js';
import type { Moment } from '../jobs/resolve.js';
import { excerpt, nameOfObject, summarise } from './summary.js';

const messagesShown = 5;

const style = (format: Parameters<typeof styleText>[0], text: string): string =>
  process.stdout.hasColors?.() ? styleText(format, text) : text;

/** The end of the conversation, with each answer under the message that it is about. */
export function formatMoments(moments: Moment[]): string {
  const lines: string[] = [];
  let shown = 0;
  for (const moment of moments) {
    const { messages, ambiguous, verdict, chosen } = summarise(moment);
    const first = Math.max(shown, messages.length - messagesShown);
    const skipped = first - shown;
    if (skipped) lines.push(style('dim', `(${skipped} earlier message${skipped > 1 ? 's' : ''})`));
    for (const message of messages.slice(first)) {
      const content = excerpt(message.content, 300);
      lines.push(
        `${style('dim', message.role.padEnd(9))}  ${message === messages.at(-1) ? style('bold', content) : content}`,
      );
    }
    shown = messages.length;

    const rows = chosen.map((object) => [
      percent(object.score).padStart(4),
      nameOfObject(object, 60),
      `id ${excerpt(object.id, 60)}`,
      object.box ? `box ${object.box.join(', ')}` : '',
    ]);
    const indent = ' '.repeat(11);
    lines.push('', indent + style(ambiguous ? 'yellow' : 'green', verdict));
    const seen = moment.answer.objects?.map((object) => nameOfObject(object, 60));
    // An empty answer is most often the fault of what was seen.
    if (seen && chosen.length === 0)
      lines.push(
        indent + style('dim', `Seen in the picture: ${excerpt(seen.join(', ') || 'nothing that was named', 300)}`),
      );
    lines.push(...columns(rows).map((row) => indent + row), '');
  }
  return lines.join('\n');
}

/** Text that is markup already. */
export class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | number | false | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (typeof content === 'number') return String(Number(content.toFixed(2)));
  return (content || '').replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose strings are escaped, so that a name is never read as markup. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.map((part, i) => part + render(contents[i])).join(''));
}

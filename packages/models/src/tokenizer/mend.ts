import type { Tokenizer as Library } from '@huggingface/tokenizers';
import type { TokenizerDefinition } from './definitions.js';

const DROPPED = /(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\ufffd]/gu;
const CHINESE =
  /[\u4e00-\u9fff\u3400-\u4dbf\uf900-\ufaff\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

/** The library's own misses Chinese characters above U+FFFF, and lowers a word's last Σ to ς where Python gives σ. */
function bertNormalizer(settings: Record<string, unknown>): (text: string) => string {
  return (original) => {
    let text = original;
    if (settings.clean_text) text = text.replace(DROPPED, '').replace(/\s/g, ' ');
    if (settings.handle_chinese_chars) text = text.replace(CHINESE, ' $& ');
    if (settings.strip_accents ?? settings.lowercase) text = text.normalize('NFD').replace(/\p{Mn}/gu, '');
    return settings.lowercase ? text.replaceAll('Σ', 'σ').toLowerCase() : text;
  };
}

/** Replaces the steps in which the library differs from Python's tokenizers. */
export function mendLibrary(library: Library, { normalizer }: TokenizerDefinition): void {
  if (normalizer?.type === 'BertNormalizer' && library.normalizer)
    library.normalizer.normalize = bertNormalizer(normalizer);
}

import type { Tokenizer as Library } from '@huggingface/tokenizers';
import { charsmapNormalizer } from './charsmap.js';
import type { Step, TokenizerDefinition } from './definitions.js';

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

/** One of the library's normalisers or pre-tokenizers; a sequence holds others. */
interface LibraryStep {
  normalizers?: LibraryStep[];
  tokenizers?: LibraryStep[];
  normalize?: (text: string) => string;
  pre_tokenize_text?: (text: string) => string[];
  pattern?: RegExp;
}

function mend(step: LibraryStep | null, settings: Step | null): void {
  if (!step || !settings) return;
  if (settings.type === 'BertNormalizer') step.normalize = bertNormalizer(settings);
  // The library ignores the table and applies NFKC instead.
  if (settings.type === 'Precompiled' && settings.precompiled_charsmap) {
    step.normalize = charsmapNormalizer(String(settings.precompiled_charsmap));
  }
  // JavaScript's \s takes U+FEFF and leaves U+0085, unlike Unicode's white space.
  if (settings.type === 'WhitespaceSplit') step.pre_tokenize_text = (text) => text.match(/\P{White_Space}+/gu) ?? [];
  if (settings.type === 'ByteLevel' && step.pattern) {
    const source = step.pattern.source.replaceAll('\\s', '\\p{White_Space}').replaceAll('\\S', '\\P{White_Space}');
    step.pattern = new RegExp(source, step.pattern.flags);
  }
  const parts = (settings.normalizers ?? settings.pretokenizers) as Step[];
  for (const [index, inner] of (step.normalizers ?? step.tokenizers ?? []).entries()) mend(inner, parts[index]);
}

/** Replaces the steps in which the library differs from Python's tokenizers. */
export function mendLibrary(library: Library, definition: TokenizerDefinition): void {
  mend(library.normalizer, definition.normalizer);
  mend(library.pre_tokenizer, definition.pre_tokenizer);
}

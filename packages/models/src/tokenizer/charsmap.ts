/** Near enough to a grapheme cluster for those under six bytes, the only ones that are looked up whole. */
const CLUSTER =
  /\r\n|(?:[^\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|\u200c|\u200d)[\u200d\p{Grapheme_Extend}\p{Mc}\p{Emoji_Modifier}\u0e33\u0eb3]+|./gsu;
const WHOLE_CLUSTER_BYTES = 6;

/**
 * SentencePiece's normaliser, applied as Python's tokenizers does. Its table is a 32-bit byte count,
 * a double-array trie over UTF-8, and the replacements, each ending in a zero.
 */
export function charsmapNormalizer(base64: string): (text: string) => string {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const trie = new Uint32Array(bytes.buffer, 4, new DataView(bytes.buffer).getUint32(0, true) / 4);
  const replacements = bytes.subarray(4 + trie.byteLength);
  const offsetOf = (unit: number): number => (unit >>> 10) << ((unit & 0x200) >>> 6);
  const encoder = new TextEncoder();
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  function replaceShortestPrefix(key: Uint8Array): string | undefined {
    let node = offsetOf(trie[0]);
    for (const byte of key) {
      const unit = trie[node ^ byte];
      if (byte === 0 || (unit & 0x800000ff) !== byte) return undefined;
      node ^= byte ^ offsetOf(unit);
      if (unit & 0x100) {
        const start = trie[node] & 0x7fffffff;
        return decoder.decode(replacements.subarray(start, replacements.indexOf(0, start)));
      }
    }
    return undefined;
  }

  const known = new Map<string, string>();
  function replaceCharacter(character: string): string {
    const replacement = known.get(character) ?? replaceShortestPrefix(encoder.encode(character)) ?? character;
    known.set(character, replacement);
    return replacement;
  }

  return (text) =>
    text.replace(CLUSTER, (cluster) => {
      if (cluster.length === 1) return replaceCharacter(cluster);
      const key = encoder.encode(cluster);
      const whole = key.length < WHOLE_CLUSTER_BYTES ? replaceShortestPrefix(key) : undefined;
      return whole ?? Array.from(cluster, replaceCharacter).join('');
    });
}

import type { Span } from './shapes.js';

/** How URLs, JSON, Go's `%q` and HTML spell a character, once or twice over; and characters that do not show. */
const SPELLED = /%(?:25)?([\da-f]{2})|\\{1,8}(?:u00([\da-f]{2})|x([\da-f]{2})|([tnr"'/]))|&(quot|#34|#39);|\p{Cf}/giu;
const CHARACTERS: Record<string, string> = { t: '\t', n: '\n', r: '\r', quot: '"', '#34': '"', '#39': "'" };

/** What `find` sees in the text as it stands or as it reads once unescaped, in order and with no overlaps. */
export function findSecrets(text: string, find: (text: string) => Span[]): Span[] {
  const spans = [...find(text), ...findUnescaped(text, find)].sort(([a], [b]) => a - b);
  const merged: [number, number][] = [];
  for (const [start, end] of spans) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

function findUnescaped(text: string, find: (text: string) => Span[]): Span[] {
  if (!/[%\\&\u00ad-\uffff]/.test(text) || text.search(SPELLED) < 0) return [];
  /** For each character of the unescaped text, and for its end, the place in the original. */
  const places: number[] = [];
  let read = 0;
  const keepUntil = (end: number): void => {
    while (read < end) places.push(read++);
  };
  const unescaped = text.replace(SPELLED, (spelling, percent, unicode, byte, letter, entity, at) => {
    const hex = percent ?? unicode ?? byte;
    const character = hex
      ? String.fromCharCode(Number.parseInt(hex, 16))
      : (CHARACTERS[letter ?? entity] ?? letter ?? '');
    keepUntil(at);
    if (character !== '') places.push(at);
    read += spelling.length;
    return character;
  });
  keepUntil(text.length + 1);
  return find(unescaped).map(([start, end]) => [places[start] ?? 0, places[end] ?? text.length]);
}

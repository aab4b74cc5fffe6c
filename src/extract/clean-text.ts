import { findEncoded } from './secrets/base64.js';
import { findSecretData } from './secrets/blocks.js';
import { findSecrets } from './secrets/find.js';
import { findByName } from './secrets/names.js';
import { findByPlace } from './secrets/places.js';
import { findByShape, type Span } from './secrets/shapes.js';

export const MASK = '[masked]';

/** Stands where the middle of a text was left out. It holds no count, so equal errors stay equal. */
export const GAP = '[…]';

export const ZERO_WIDTH_SPACE = '\u200b';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f]/g;

/** The escape character, and what XML writers, editors, pagers and `cat -v` put in its place. */
const ESCAPES = ['\x1b', '\ufffd', '␛', '←', '^[', '#x1B', 'ESC'];
export const ESCAPE = `(?:${ESCAPES.map((spelling) => spelling.replace(/[\^[]/g, '\\$&')).join('|')})`;
const COLOUR = new RegExp(`${ESCAPE}\\[[0-9;?]{0,24}[A-Za-z]`, 'g');
const COLOUR_STARTS = ESCAPES.map((spelling) => (spelling.length > 1 ? `${spelling}[` : spelling));

/**
 * Without colour codes; no-break spaces, which web pages put into pastes and go-cmp puts into diffs at random; or byte
 * order marks, which recur between the blocks of a GitHub Actions log. Quick enough for all of a log.
 */
export function withoutDecoration(text: string): string {
  let plain = COLOUR_STARTS.some((start) => text.includes(start)) ? text.replace(COLOUR, '') : text;
  if (plain.includes('\ufeff')) plain = plain.replaceAll('\ufeff', '');
  return plain.includes('\u00a0') ? plain.replaceAll('\u00a0', ' ') : plain;
}

/** Also without the zero-width spaces that a paste from one of our own issues has. */
export function plainText(text: string): string {
  return withoutDecoration(text).replaceAll(ZERO_WIDTH_SPACE, '');
}

/** The one mask for all text from a log, wherever it is stored or shown. */
export function maskSecrets(text: string): string {
  return masked(text, findAny);
}

function findAny(text: string): Span[] {
  const plain = [findByShape, findByName, findByPlace, findSecretData].flatMap((find) => find(text));
  return [...plain, ...findEncoded(text, findAny)];
}

/** For names, where `token=abc12345` is more likely a table entry than a leak. */
export function maskTokens(text: string): string {
  return masked(text, findByShape);
}

function masked(text: string, find: (text: string) => Span[]): string {
  let result = '';
  let kept = 0;
  for (const [start, end] of findSecrets(text, find)) {
    result += text.slice(kept, start) + MASK;
    kept = end;
  }
  return result + text.slice(kept);
}

export function withoutControls(text: string): string {
  return text.replace(CONTROLS, '');
}

/** A well-formed copy. A substring would keep the whole chunk that it came from in memory. */
export function detach(text: string): string {
  return Buffer.from(text).toString();
}

/** Leaves out the middle, since an error opens with its subject and ends with its cause. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const room = maxLength - GAP.length;
  if (room < 2) return text.slice(0, maxLength);
  return text.slice(0, Math.ceil(room / 2)) + GAP + text.slice(-Math.floor(room / 2));
}

/** Masked, free of NUL and other control characters, well formed, and at most `maxLength` long. */
export function storable(text: string, maxLength: number): string {
  return detach(clip(maskSecrets(withoutControls(text)), maxLength));
}

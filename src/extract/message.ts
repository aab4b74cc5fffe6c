import { clip, detach, GAP, maskSecrets, withoutControls } from './clean-text.js';

/** Lines at which Gomega and testify move on to the next part of their sentence. */
const PART_START = /^(?=The function passed to |Expected$|(?:not )?to [a-z][a-z <>=]{0,60}$|(?:Messages|Diff):)/m;
const MAX_PARTS = 12;
const SEAM = `\n${GAP}\n`;

/** A failure's message as it is stored: the same from every format, masked and bounded. */
export function cleanMessage(text: string, maxLength: number): string {
  const lines = withoutControls(text).split('\n');
  const tidy = lines.map((line) => line.trimEnd()).join('\n');
  return detach(shorten(maskSecrets(tidy.trim()), maxLength));
}

/** Gives each part an equal share, so that a long dump crowds out neither the matcher nor the assertion after it. */
function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const found = text.split(PART_START);
  const parts = found.length > MAX_PARTS ? [found.slice(0, -4).join(''), ...found.slice(-4)] : found;
  const share = fairShare(parts, maxLength);
  return parts.map((part) => withoutMiddle(part, share)).join('');
}

/** The greatest length that every part may keep, when short parts leave their spare room to the long ones. */
function fairShare(parts: string[], room: number): number {
  const lengths = parts.map((part) => part.length).sort((a, b) => a - b);
  let left = room;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return room;
}

/** Cuts between lines, unless that would lose most of an end. */
function withoutMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const half = Math.floor((maxLength - SEAM.length) / 2);
  const headEnd = text.lastIndexOf('\n', half);
  const tailStart = text.indexOf('\n', text.length - half - 1) + 1;
  if (headEnd < half / 2 || tailStart === 0 || text.length - tailStart < half / 2) return clip(text, maxLength);
  return text.slice(0, headEnd) + SEAM + text.slice(tailStart);
}

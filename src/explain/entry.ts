import { detach, MASK, maskSecrets, withoutControls } from '../extract/clean-text.js';
import type { Citation } from '../model/explanation.js';
import type { Instant } from '../model/time.js';
import { isFragment, withoutCriPrefix } from './formats/cri.js';
import { stampOf } from './formats/index.js';
import type { Page } from './pages.js';

/** A line that was kept. It is not masked until it is cited. */
export type Entry = {
  file: string;
  line: number;
  /** NaN if nothing dates it, so that it compares with no moment. */
  time: Instant;
  /** The line without its prefixes. */
  text: string;
  /** What rules read: the text, unless the record spans several lines. */
  says: string;
};

const CUT = '…';
const KEPT_OF_HEAD = 2500;
const KEPT_OF_TAIL = 500;
const MAX_QUOTE = 320;
/** Less than this is no quotation, so a short line keeps its prefix. */
const MIN_QUOTE = 12;
/** A stack trace or a crash takes the time of the entry above it. */
const DATED_WITHIN = 50;

/** The line's own time, or that of the nearest one above it. */
export function timeAt(page: Page, index: number, near: Instant): Instant {
  for (let above = index; above >= Math.max(0, index - DATED_WITHIN); above--) {
    const stamp = stampOf(page.raw(above), near);
    if (stamp) return stamp.time;
  }
  return Number.NaN;
}

export function entryAt(file: string, page: Page, index: number, near: Instant): Entry {
  let first = index;
  while (isFragment(page.raw(first - 1))) first--;
  let whole = page.line(first);
  for (let last = first; isFragment(page.raw(last)); last++) {
    if (last === first) whole = whole.padEnd(page.raw(first).length - 1);
    whole += withoutCriPrefix(page.line(last + 1));
  }
  const stamp = stampOf(whole, near);
  const body = whole.slice(stamp?.length).trim();
  const says =
    body.length > KEPT_OF_HEAD + KEPT_OF_TAIL
      ? detach(body.slice(0, KEPT_OF_HEAD) + CUT + body.slice(-KEPT_OF_TAIL))
      : body;
  const time = stamp?.time ?? timeAt(page, first, near);
  return { file, line: page.firstLine + first, time, text: says.length < MIN_QUOTE ? whole.trim() : says, says };
}

export const byTime = (a: Entry, b: Entry): number => a.time - b.time || (a.file === b.file ? a.line - b.line : 0);

/** Masked and bounded, for words from a log that a finding repeats. */
export function safe(text: string, maxLength: number): string {
  const masked = withoutControls(maskSecrets(text.toWellFormed())).replaceAll(MASK, CUT).replace(/\s+/g, ' ');
  return masked.length > maxLength ? masked.slice(0, maxLength - 1).toWellFormed() + CUT : masked;
}

/** Of a long line, the start and the part that `focus` matches. */
export function cite({ file, line, text }: Entry, focus?: RegExp): Citation {
  const whole = safe(text, Number.POSITIVE_INFINITY);
  const match = whole.length > MAX_QUOTE ? focus?.exec(whole) : null;
  const isBeyond = match && match.index + match[0].length >= MAX_QUOTE && match.index > MAX_QUOTE / 2;
  const quote = isBeyond
    ? safe(whole, MAX_QUOTE / 2) + safe(whole.slice(match.index), MAX_QUOTE / 2)
    : safe(whole, MAX_QUOTE);
  return { file: withoutControls(file), line, text: detach(quote) };
}

/** What stays the same when a logger says the same thing again: its caller and message. */
export function templateOf({ says }: Entry): string {
  const [, caller = '', message] = /"caller":"([^"]*)"|"(?:msg|message)": ?"([^"]*)"/.exec(says) ?? [];
  const words = says.startsWith('{') ? caller || message || says : says.replace(/(?:\t\{| \w+=[["{]).*/s, '');
  const event = /(?: reason=|"Type":)"\w+"/.exec(says)?.[0] ?? '';
  return words.slice(0, 160).replace(/[\w.]*[\d][\w.-]*(?<!\.go:\d+)/g, '') + event;
}

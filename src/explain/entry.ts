import { detach } from '../extract/clean-text.js';
import type { Instant } from '../model/time.js';
import { isFragment, withoutCriPrefix } from './formats/cri.js';
import { stampOf } from './formats/index.js';
import type { Page } from './pages.js';
import { CUT } from './quoting.js';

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
  /** The time is the line's own, and not that of one above it. */
  isStamped?: boolean;
  /** By klog's header, which `text` lacks. */
  isMarkedAsError?: boolean;
};

const KEPT_OF_HEAD = 2500;
const KEPT_OF_TAIL = 500;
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
  const entry = entryOf(file, page.firstLine + first, whole, near);
  entry.time ||= timeAt(page, first, near);
  return entry;
}

export function entryOf(file: string, line: number, whole: string, near: Instant): Entry {
  const stamp = stampOf(whole, near);
  const body = whole.slice(stamp?.length).trim();
  const says =
    body.length > KEPT_OF_HEAD + KEPT_OF_TAIL
      ? detach(body.slice(0, KEPT_OF_HEAD) + CUT + body.slice(-KEPT_OF_TAIL))
      : body;
  const text = says.length < MIN_QUOTE ? whole.trim() : says;
  const isMarkedAsError = /(?:^|\s)[EF]\d{4} /.test(whole.slice(0, stamp?.length ?? 0));
  return { file, line, time: stamp?.time ?? Number.NaN, text, says, isStamped: stamp !== null, isMarkedAsError };
}

export const byTime = (a: Entry, b: Entry): number => a.time - b.time || (a.file === b.file ? a.line - b.line : 0);

// Traces for failures whose lines no runner marks: the job's own, and a test of which only the message can be found.
import { parseGoLine } from '../extract/go/lines.js';
import type { Instant } from '../model/time.js';
import { Trace } from './compare/trace.js';
import { entryAt } from './entry.js';
import type { Page } from './pages.js';
import { DIVIDER } from './spec-runs.js';
import { TROUBLE } from './trouble.js';

/** A script or the CI system gives up. The lines above say why, whatever their words, and those below are clean-up. */
const EXIT = /^g?make(?:\[\d+\])?: \*\*\*|^##\[error\]/;
const NOTABLE = new RegExp(`${TROUBLE.source}|make(?:\\[\\d+\\])?: \\*`, 'gi');
const ABOVE_AN_EXIT = 2;
const ABOVE_A_MESSAGE = 150;

/** The start of a message, if it is long enough to be found again in a log. */
export function openingOf(message: string): string | null {
  return /^[ -~]{20,60}/.exec(message)?.[0] ?? null;
}

/** The lines of a whole log that read like trouble, and the one that was taken for the job's error. */
export class JobReader {
  readonly trace = new Trace();

  constructor(
    private readonly opening: string | null,
    private readonly near: Instant,
  ) {}

  read(file: string, page: Page): void {
    const add = (index: number, isMarkedAsError: boolean): void => {
      const entry = entryAt(file, page, index, this.near);
      this.trace.add(isMarkedAsError ? { ...entry, isMarkedAsError } : entry);
    };
    for (let index = page.find(NOTABLE, 0); index < page.length; index = page.find(NOTABLE, index + 1)) {
      if (EXIT.test(entryAt(file, page, index, this.near).says)) {
        for (let above = Math.max(index - ABOVE_AN_EXIT, 0); !this.trace.lastLine && above < index; above++)
          add(above, true);
        this.trace.lastLine = page.firstLine + index;
      }
      add(index, false);
    }
    const own = this.opening ? page.find(this.opening, 0) : page.length;
    if (own < page.length) add(own, true);
  }
}

/** The lines above the first that holds a test's message, back to the end of the test before. */
export class MessageReader {
  readonly trace = new Trace();
  private isDone = false;

  constructor(
    private readonly opening: string,
    private readonly near: Instant,
  ) {}

  read(file: string, page: Page): void {
    const last = this.isDone ? page.length : page.find(this.opening, 0);
    if (last === page.length) return;
    this.isDone = true;
    const isOwn = (line: string): boolean => !line.includes(DIVIDER) && !parseGoLine(line.trim());
    let from = last;
    while (from > Math.max(last - ABOVE_A_MESSAGE, 0) && isOwn(page.line(from - 1))) from--;
    for (let index = from; index <= last; index++) this.trace.add(entryAt(file, page, index, this.near));
  }
}

import { ESCAPE, plainText, withoutDecoration, ZERO_WIDTH_SPACE } from '../clean-text.js';
import { MAX_LINE } from '../limits.js';
import { rebreakIfCollapsed } from './rebreak.js';

/** `text` is `raw` without its indentation, which is `indent` characters long. */
export type Line = {
  raw: string;
  text: string;
  indent: number;
  /** A logger's entry, as most lines are. No runner's line looks like one, so readers need not examine it. */
  isLogEntry: boolean;
  /** The CI system shows it as an error. */
  isMarkedAsError?: true;
  /** Which of a build tool's tasks printed it. Those that run at once have their lines mixed. */
  task?: string;
};

/** Indented lines in a row that only log or list a stack, each with its line end. Most of a large log is such. */
export type Routine = { lines: string; count: number };

/** True if the routine lines right after this one may come as one `Routine`, which is several times as quick. */
export type OnLine = (line: Line) => boolean;

/** How zap, klog and Go's own logger begin an entry. */
const LOG_ENTRY = /^(?:\{"(?:level|ts)"|\d{4}[-/]\d\d|[IWE]\d{4} )/;
const ROUTINE = new RegExp(` {2,8}(?:${LOG_ENTRY.source.slice(1)}|\\t/|[\\w.-]{1,50}/\\S)`, 'y');

/** The start of a colour code, or of a CRLF, at the end of a piece. */
const UNFINISHED = new RegExp(`(?:${ESCAPE}(?:\\[[0-9;?]{0,24})?|\\^|#(?:x1?)?|ES?|\\r{1,2})$`);

/**
 * What is left of colour codes when a browser drops their escape character.
 * One that JSON or a shell spells out is not lost, and `[1m]` and `[1m30s` are durations.
 */
const BARE_COLOUR =
  /(?<!\\(?:u001[bB]|x1[bB]|033|e))\[(?:[014]|[39]\d|38;5;\d{1,3}|[01];[39]\d)m(?!\]|\d{1,2}(?:\.\d{1,9})?s\b)/g;
const BARE_RESET = '[0m';
/** On a terminal, what follows this replaces the line so far. */
const REDRAW = '\x1b[1G';

const CLOCK = /\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?/.source;
const TIME = `(?:(?:\\d{4}[-/]\\d\\d[-/]\\d\\d[T ]|[A-Z][a-z]{2} [ \\d]\\d )?${CLOCK}|\\+\\d{1,6}s)`;

const PREFIXES = [
  `${TIME}(?: std(?:out|err) [FP])?`,
  `\\[${TIME}\\]`,
  `${CLOCK}:`,
  // Kubernetes' bootstrap script, BuildKit, and a Markdown quote.
  `[IWE]\\d{4} ${CLOCK}\\]`,
  '#\\d{1,4} \\d{1,6}\\.\\d{1,3}',
  '>(?! Enter \\[)',
];
/** `gh run view --log` names the job and the step before the time. */
const JOB_AND_STEP = /[^\t]{1,100}\t[^\t]{1,100}\t(?=\d{4}-)/.source;

/** What CI systems and container runtimes put before each line. */
const PREFIX = new RegExp(`^(?:(?:${PREFIXES.join('|')})(?: |$)){1,3}`);
const PREFIX_WITH_STEP = new RegExp(`^(?:${JOB_AND_STEP})?${PREFIX.source.slice(1)}`);

const OPENING_STAMP = new RegExp(`^(?:${TIME}|\\[${TIME}\\])(?= )`);
const STAMPS_THAT_PROVE_IT = 4;

/** A paste that lost its line breaks is long, or is near the top of what was pasted. */
const ALWAYS_CHECKED_LINES = 100;
const ALWAYS_CHECKED_LENGTH = 2000;

export function withoutPrefix(line: string): string {
  return line.startsWith(' ') ? line : line.replace(line.includes('\t') ? PREFIX_WITH_STEP : PREFIX, '');
}

/** Where every line had a timestamp, those show exactly where a paste has lost its line ends. */
function lostLineEndOf(opening: string): RegExp | null {
  const [stamp] = OPENING_STAMP.exec(opening) ?? [];
  if (!stamp) return null;
  const lineEnd = new RegExp(` (?=${stamp.replace(/[[\].+]/g, '\\$&').replace(/\d/g, '\\d')}(?: |$))`);
  return opening.split(lineEnd, STAMPS_THAT_PROVE_IT).length === STAMPS_THAT_PROVE_IT ? lineEnd : null;
}

export function lineOf(raw: string): Line {
  const unindented = raw.trimStart();
  const text = unindented.trimEnd();
  return {
    raw: text.length < unindented.length ? raw.trimEnd() : raw,
    text,
    indent: raw.length - unindented.length,
    isLogEntry: LOG_ENTRY.test(text),
  };
}

/** The lines of a text that is already in memory, such as a JUnit element's. */
export function linesOf(text: string): Line[] {
  return plainText(text).split(/\r?\n/).map(lineOf);
}

/** Undoes what befalls a log on its way here (colour, line ends, prefixes, lost line breaks), so readers see one form. */
export class LineSplitter {
  private held = '';
  private unended = '';
  private count = 0;
  private hasBareColour = false;
  private hasRedraws = false;
  private maySkim = false;
  private lostLineEnd: RegExp | null = null;

  constructor(
    private readonly onLine: OnLine | ((line: Line) => void),
    private readonly onRoutine?: (routine: Routine) => void,
  ) {}

  write(piece: string): void {
    const text = this.held + piece;
    this.held = UNFINISHED.exec(text.slice(-32))?.[0] ?? '';
    this.split(text.slice(0, text.length - this.held.length));
  }

  end(): void {
    this.split(this.held);
    if (this.unended !== '') this.emit(this.unended);
    this.held = '';
    this.unended = '';
  }

  private split(coloured: string): void {
    const unix = coloured.includes('\r') ? coloured.replace(/\r{1,2}\n|\r/g, '\n') : coloured;
    this.hasRedraws ||= unix.includes(REDRAW);
    const text = withoutDecoration(this.hasRedraws ? unix.replaceAll(REDRAW, '\r') : unix);
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      const line = start === 0 ? this.unended + text.slice(0, end) : text.slice(start, end);
      this.emit(line.length > MAX_LINE ? this.spill(line) : line);
      start = this.maySkim ? this.skim(text, end + 1) : end + 1;
    }
    this.unended = this.spill(start === 0 ? this.unended + text : text.slice(start));
  }

  /** Passes on the routine lines at `from`, and returns where they end. */
  private skim(text: string, from: number): number {
    let [start, count] = [from, 0];
    for (let end = text.indexOf('\n', start); end >= 0; end = text.indexOf('\n', start)) {
      ROUTINE.lastIndex = start;
      if (end - start > ALWAYS_CHECKED_LENGTH || !ROUTINE.test(text)) break;
      start = end + 1;
      count += 1;
    }
    this.count += count;
    if (count > 0) this.onRoutine?.({ lines: text.slice(from, start), count });
    return start;
  }

  /** Emits an overlong line in parts, and returns the rest. */
  private spill(line: string): string {
    let rest = line;
    while (rest.length > MAX_LINE) {
      const part = rest.slice(0, MAX_LINE);
      // In a collapsed log the cut falls before the last dashes, and so splits no marker.
      const blockStart = part.lastIndexOf(' ------------------------------ ');
      const cut = blockStart > MAX_LINE / 2 ? blockStart + 1 : MAX_LINE;
      this.emit(part.slice(0, cut));
      rest = rest.slice(cut);
    }
    return rest;
  }

  private emit(text: string): void {
    if (this.count === 0) this.lostLineEnd ??= lostLineEndOf(text);
    if (this.lostLineEnd) for (const part of text.split(this.lostLineEnd)) this.emitLine(part);
    else this.emitLine(text);
  }

  private emitLine(drawn: string): void {
    const prefixed = this.hasRedraws ? drawn.slice(drawn.lastIndexOf('\r') + 1) : drawn;
    let line = lineOf(withoutPrefix(prefixed));
    if (!line.isLogEntry && line.text.includes(ZERO_WIDTH_SPACE)) line = lineOf(plainText(line.raw));
    this.hasBareColour ||= !line.isLogEntry && line.text.includes(BARE_RESET) && line.text.search(BARE_COLOUR) >= 0;
    if (this.hasBareColour) line = lineOf(line.raw.replace(BARE_COLOUR, ''));
    const { raw } = line;
    const parts = this.mayBeCollapsed(raw) && rebreakIfCollapsed(raw, this.count === 1);
    if (parts) for (const part of parts) this.onLine(lineOf(part));
    this.maySkim = !parts && this.onLine(line) === true && !this.hasBareColour && !this.hasRedraws && !this.lostLineEnd;
  }

  private mayBeCollapsed(raw: string): boolean {
    if (raw === '' || (++this.count > ALWAYS_CHECKED_LINES && raw.length <= ALWAYS_CHECKED_LENGTH)) return false;
    // Within a log, an indented line or one of JSON may quote another log, but is not itself a paste.
    return this.count === 1 || !/^(?:\s\s|\{")/.test(raw);
  }
}

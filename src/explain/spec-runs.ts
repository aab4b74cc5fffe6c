import { plainText } from '../extract/clean-text.js';
import { timeIn } from '../extract/ginkgo/clues.js';
import { hasNodeMarker, parseTitle } from '../extract/ginkgo/name.js';
import { withoutPrefix } from '../extract/log/lines.js';
import { type Instant, SECOND } from '../model/time.js';
import { Trace } from './compare/trace.js';
import { type Entry, entryAt, entryOf } from './entry.js';
import { stampOf } from './formats/index.js';
import { isSystemNamespace } from './names.js';
import type { Page } from './pages.js';

/** One spec's turn, passed or failed. Times are NaN where nothing tells them. */
export type SpecRun = {
  name: string;
  start: Instant;
  end: Instant;
  hasFailed: boolean;
  /** Null if unknown. */
  process: number | null;
  /** Its suite is known to have run one spec at a time. */
  ranAlone: boolean;
  /** Those that it says it created, or else those that it is the first to name. */
  namespaces: string[];
  /** Its block in a build log. Absent if only a report tells of it. */
  output?: { file: string; firstLine: number; lastLine: number };
  steps: Entry[];
  /** Where Ginkgo tells of its failures, and of the start of its clean-up. */
  failures: Entry[];
  teardowns: Entry[];
  /** The text of its failure, line by line. */
  message: Entry[];
  /** When its first `AfterEach` or the like began. Only a report, or a very verbose log, tells. */
  cleanUp: Instant;
  /** Only of a spec that was asked for. */
  trace?: Trace | undefined;
};

/** Which specs to trace. Of a passing run no other is read, since nothing is asked about its neighbours. */
export type Wanted = { names: string[]; isPassingRun: boolean };

const NAMESPACE = /[Nn]amespaces?\\?"?(?:[:=] ?| )\\?["']?([a-z0-9]{1,40}(?:-[a-z0-9]{1,40}){1,10})(?![\w-])/g;
export const CREATED = /\b(?:[Cc]reat\w+|Building|Using|Destroying) (?:\w+ ){0,2}[Nn]amespace/;
const LOCATION = /^\S+\.go:\d+$/;
const LOGGED = /^ *(?:\d{4}-\S+\t|\{"|[IWE]\d{4} )/;
export const DIVIDER = '-'.repeat(30);
const PLACE_AND_TIME = /(?: - \S+\.go:\d+)?(?: @ \d\d\/.*| \d\d\/\d\d\/\d\d [\d:.]+)?$/;
/** What Ginkgo prints around a spec's own lines. */
const FRAMING =
  /^(?:Timeline >>|<< |Captured .* >>|END STEP:|\[\w+\] \S+\.go:\d+$)|\[(?:It|\w{0,20}(?:Before|After)\w{1,20})\] /;
const MAX_NAMED = 100;
const MAX_NAMESAKES = 3;
export const MAX_SPECS = 5000;
const MAX_LINES_OF_A_KIND = 60;
export const MAX_NAMESPACES = 8;

export function namespacesIn(text: string): string[] {
  return [...text.matchAll(NAMESPACE)].flatMap(([, name = '']) => (isSystemNamespace(name) ? [] : [name]));
}

/** The text of one spec, between two rows of dashes. */
class Block {
  name = '';
  trace: Trace | undefined;
  private readonly lines = { steps: [], failures: [], teardowns: [], message: [] } as Record<
    'steps' | 'failures' | 'teardowns' | 'message',
    Entry[]
  >;
  private readonly created = new Set<string>();
  private readonly named = new Set<string>();
  private previous = '';
  private first = Number.NaN;
  private last = Number.NaN;
  /** The latest of a logger's lines, whose time is read only if it stays the latest. */
  private lastLogged = '';
  private seconds = 0;
  private hasFailed = false;
  private isInMessage = false;

  constructor(
    private readonly file: string,
    private readonly firstLine: number,
    private readonly near: Instant,
    private readonly isWanted: (name: string, hasFailed: boolean) => boolean,
  ) {}

  /** Most lines are a logger's, and of a spec that is not traced. True if nothing more is needed of this one. */
  passesOver(raw: string, needsNamespaces: boolean): boolean {
    if (this.trace || this.isInMessage || !this.first || !LOGGED.test(raw)) return false;
    const mayNameOne = this.created.size === 0 && this.named.size < MAX_NAMED;
    if (needsNamespaces && (mayNameOne ? raw.includes('amespace') : raw.includes(' namespace') && CREATED.test(raw)))
      return false;
    this.lastLogged = raw;
    return true;
  }

  read(line: string, text: string, entry: () => Entry): void {
    const isMark = /^(?:STEP:|\[(?:FAILED|PANICKED|TIMEDOUT)\]|In \[|> Enter \[|< Exit \[)/.test(text);
    const time =
      (isMark ? timeIn(text.slice(-50)) : this.isInMessage ? null : stampOf(line, this.near)?.time) ?? Number.NaN;
    if (time) [this.first, this.last] = [this.first || time, time];
    const keep = (entries: Entry[]): void => {
      if (entries.length >= MAX_LINES_OF_A_KIND) entries.splice(MAX_LINES_OF_A_KIND / 2, 1);
      entries.push({ ...entry(), time });
    };
    if (text.startsWith('•')) {
      this.hasFailed = /FAILED|PANICKED|TIMEDOUT|Failure|Panic/.test(text);
      this.seconds = Number(/([\d.]+) seconds\]/.exec(text)?.[1] ?? 0);
    } else if (LOCATION.test(text) && this.previous && (!this.name || hasNodeMarker(this.previous))) {
      this.setName(parseTitle([this.previous.slice(0, 2000)], { hasLabels: true, isMarked: true }).name);
    } else if (text.startsWith('STEP:')) {
      keep(this.lines.steps);
      this.trace?.begin('step', text.slice('STEP: '.length).replace(PLACE_AND_TIME, ''), time);
    } else if (/^> Enter \[(?:\w*After|DeferCleanup)/.test(text)) keep(this.lines.teardowns);
    else if (isMark && !/^[<>]/.test(text)) {
      this.isInMessage = !time && !text.startsWith('In [');
      if (time) keep(this.lines.failures);
      this.trace?.begin(time ? 'failure' : 'message', '', time);
    } else if (!isMark && !this.isInMessage && !FRAMING.test(text)) this.trace?.add(entry());
    if (this.isInMessage) {
      keep(this.lines.message);
      this.trace?.add({ ...entry(), time: Number.NaN, isStamped: false });
    } else if (text.includes('amespace') && this.named.size < MAX_NAMED) {
      for (const name of namespacesIn(text)) (CREATED.test(text) ? this.created : this.named).add(name);
    }
    this.previous = text;
  }

  setName(name: string): void {
    this.name = name;
    if (this.isWanted(name, this.hasFailed)) this.trace ??= new Trace();
  }

  /** `seen` holds the namespaces that earlier blocks named, and gains this one's. */
  end(lastLine: number, seen: Set<string>): SpecRun | null {
    const { name, hasFailed, file, firstLine, trace, lines } = this;
    const fresh = [...this.named].filter((namespace) => !seen.has(namespace));
    const namespaces = (this.created.size > 0 ? [...this.created] : fresh).slice(0, MAX_NAMESPACES);
    for (const namespace of [...namespaces, ...fresh]) seen.add(namespace);
    if (!name && lines.failures.length === 0) return null;
    // A spec that prints nothing is dated only by its failure.
    const start = this.first - (this.first === lines.failures[0]?.time ? this.seconds * SECOND : 0);
    const end = Math.max(this.last, stampOf(this.lastLogged, this.near)?.time ?? 0, start + this.seconds * SECOND);
    const [output, cleanUp] = [{ file, firstLine, lastLine }, lines.teardowns[0]?.time ?? Number.NaN];
    return {
      name,
      start,
      end,
      hasFailed,
      process: null,
      ranAlone: false,
      namespaces,
      output,
      cleanUp,
      trace,
      ...lines,
    };
  }
}

/** Adds the specs of one build log to `specs`. */
export class SpecReader {
  private readonly seen = new Set<string>();
  private block: Block;
  private lineNumber = 0;
  private isParallel = false;

  constructor(
    private readonly file: string,
    private readonly near: Instant,
    private readonly wanted: Wanted,
    private readonly specs: SpecRun[],
  ) {
    this.block = this.nextBlock();
  }

  read(page: Page): void {
    const next = (index: number): number => {
      const { name, trace } = this.block;
      return this.wanted.isPassingRun && name && !trace ? page.find(DIVIDER, index) : index;
    };
    for (let index = next(0); index < page.length; index = next(index + 1)) {
      this.lineNumber = page.firstLine + index;
      if (this.block.passesOver(page.raw(index), !this.wanted.isPassingRun)) continue;
      const line = page.line(index);
      const text = withoutPrefix(line).trimStart();
      if (text === DIVIDER || text.startsWith('Summarizing ')) this.end();
      else if (text.startsWith('Running Suite: ')) this.isParallel = false;
      else if (text.startsWith('Running in parallel across')) this.isParallel = true;
      else this.block.read(line, text, () => entryAt(this.file, page, index, this.near));
    }
  }

  end(): void {
    const { specs } = this;
    const spec = this.block.end(this.lineNumber, this.seen);
    if (spec && (specs.length < MAX_SPECS || spec.hasFailed || spec.trace)) {
      // OpenShift's log repeats that of a failed step.
      const isRepeat = specs.some(({ name, start }) => name === spec.name && start === spec.start);
      if (!isRepeat && specs.length < 2 * MAX_SPECS)
        specs.push({ ...spec, process: this.isParallel ? null : 1, ranAlone: !this.isParallel });
    }
    this.block = this.nextBlock();
  }

  private nextBlock(): Block {
    const { names, isPassingRun } = this.wanted;
    // A report may spell a failed spec's name otherwise.
    const isWanted = (name: string, hasFailed: boolean): boolean =>
      names.includes(name)
        ? this.specs.filter((spec) => spec.name === name).length < MAX_NAMESAKES
        : hasFailed && !isPassingRun && this.specs.filter(({ trace }) => trace).length < names.length;
    return new Block(this.file, this.lineNumber + 1, this.near, isWanted);
  }
}

/** A spec as a report gives its timeline, which is worded as the console's. Each line is cited by the report's `line`. */
export function specOfTimeline(
  name: string,
  lines: Iterable<string>,
  place: Pick<Entry, 'file' | 'line'>,
  near: Instant,
): SpecRun | null {
  const block = new Block(place.file, place.line, near, () => true);
  block.setName(name);
  for (const line of lines) block.read(line, line.trim(), () => entryOf(place.file, place.line, plainText(line), near));
  return block.end(place.line, new Set());
}

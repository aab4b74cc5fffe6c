import { runnerOf } from '../runners/reader.js';
import { type Line, lineOf, type OnLine } from './lines.js';

/**
 * How build tools say whose line it is: `+test *failed* | ` (Earthly, Compose), `[web] ` (concurrently, Yarn, Ant),
 * and `web:test: ` (Turborepo, Lerna, pnpm, CTest).
 */
const PREFIX =
  /^(?: {0,60}([\w+./@:~-]{1,100})(?<!:)(?: \*\w+\*)? {1,60}\||(\[[^\]]{1,100}\])(?::| {1,3}\|)?|((?:[\w./@-]{1,100} )?[\w./@:-]{1,100}):)(?: |$)/;
/** The first lines of the runners that have a reader of their own. */
const OTHER_SIGN =
  /^(?:=== RUN {3}Test|--- FAIL: Test|ok {2}\t\S+\t|Running Suite: |={5,200} test session starts =|1\.\.\d+$)/;
/** Go puts these before what a test logs, be it the output of another runner. */
const SOURCE_LINE = /\.go:\d+$/;
/** Maven puts these before the output of what it runs, as before its own. They tell no tasks apart. */
const LEVEL = /^\[(?:INFO|WARNING|ERROR)\]$/;
const MAX_LABELS = 1000;
const NEAR = 16;

type Labelled = { line: Line; label: string; rest: string };

function unlabelled(label: string, rest: string): Line {
  return LEVEL.test(label) ? lineOf(rest) : { ...lineOf(rest), task: label };
}

/**
 * Takes off what a build tool puts before each line of a test runner. Other text looks like that too, so a label
 * counts as a prefix once it stands before a line that is unmistakably a runner's, and before a line near that one.
 */
export class ToolPrefixes {
  private readonly labels = new Set<string>();
  private readonly recent: (string | undefined)[] = Array(NEAR);
  private count = 0;
  /** A runner's line, until the next shows whether its label is a prefix. */
  private held: Labelled | null = null;

  constructor(
    private readonly onLine: OnLine,
    /** What a running test prints under a label is quoted. */
    private readonly isInsideTest: () => boolean,
  ) {}

  read(line: Line): boolean {
    if (this.labels.size === 0 && this.held === null && this.isInsideTest()) return this.onLine(line);
    const found = line.isLogEntry ? null : PREFIX.exec(line.raw);
    const label = found?.[1] ?? found?.[2] ?? found?.[3];
    if (this.held) this.release(label === this.held.label);
    const isRepeated = label !== undefined && this.recent.includes(label);
    this.recent[this.count++ % NEAR] = label;
    if (!found || label === undefined) return this.onLine(line);
    const rest = line.raw.slice(found[0].length);
    if (this.labels.has(label) && !(LEVEL.test(label) && runnerOf(line.text))) this.onLine(unlabelled(label, rest));
    else if (this.hidesSign({ line, label, rest })) {
      this.held = { line, label, rest };
      if (isRepeated) this.release(true);
    } else this.onLine(line);
    return false;
  }

  end(): void {
    this.release(false);
  }

  private hidesSign({ line, label, rest }: Labelled): boolean {
    const text = rest.trimStart();
    if (!OTHER_SIGN.test(text) && !runnerOf(text)) return false;
    return this.labels.size < MAX_LABELS && !SOURCE_LINE.test(label) && !runnerOf(line.text);
  }

  private release(isPrefix: boolean): void {
    const { held } = this;
    this.held = null;
    if (held && isPrefix) this.labels.add(held.label);
    if (held) this.onLine(isPrefix ? unlabelled(held.label, held.rest) : held.line);
  }
}

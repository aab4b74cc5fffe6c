import type { Step } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import { type Line, linesOf, type Routine } from '../log/lines.js';
import { type Failure, failureOf } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import { CREATED_NAMESPACE, createdNamespaceIn, namespaceIn, timeIn } from './clues.js';
import { NODE } from './name.js';
import { type RecordedFailure, STEPS_KEPT, specFailure } from './spec-failure.js';

const STATE = /\[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED|SKIPPED)\]/.source;
/** With `-progress`, versions before 2.5 announce each node, though not the moment of a failure. */
const TEARDOWN = /\[(?:Just)?AfterEach\] /.source;
const MARK = new RegExp(
  `^(?:STEP: |${STATE}|In \\[|${TEARDOWN}|::|> Enter \\[|< Exit \\[|<< |(?:Ginkgo: )?Attempt #|(?:Begin |Timeline|Captured |Report Entries).{0,40}>>$)`,
);
const MESSAGE_START = new RegExp(`^${STATE} ?`);
const BRIEF_FAILURE = new RegExp(`^${STATE} in \\[(${NODE})\\] (?:-|at) (.{1,500}?:\\d+)(?: @|$)`);
const MESSAGE_END = new RegExp(`^In \\[(${NODE})\\] at: (.{1,500}?:\\d+)(?: @|$| ?\\})`);
/** GitHub's runner leaves the place out of the job's log. */
const GITHUB_MESSAGE_END = /^::(?:error|notice)(?: file=(.{1,500}),line=(\d+))?::(\w+(?: \(\w+\))?)/;
const ENTER = /^> Enter \[([^\]]{1,40})\] (.{0,1000}?)(?: - (\S{1,500}:\d+))? @ \d/;
const STEP_TAIL = /(?: - \S{1,500}:\d+)? (?:@ )?\d\d\/\d\d\/\d\d [\d:.]{8,12}$/;
const AFTER_PANIC = /^(?:There were additional|This is the Progress)/;

/** Most lines of a spec's output are longer, and need not be searched for the namespace that it creates. */
const MAX_ANNOUNCEMENT = 200;

type Attempt = { steps: string[]; stepsBeforeTeardown?: string[]; failure: RecordedFailure | null; isBrief: boolean };
type OpenMessage = { text: TextEnds; indent: number | null; isAnnounced: boolean };

const NO_FAILURE: RecordedFailure = { message: '', location: null, node: null, at: null, panic: '', stack: '' };

const newAttempt = (): Attempt => ({ steps: [], failure: null, isBrief: false });

/** What Ginkgo prints while one spec runs and after it: steps, attempts and failures. Logs and JUnit share this text. */
export class Timeline {
  /** The `It`'s own text, without containers or labels. */
  leafText: string | null = null;
  /** Inside `Timeline >>` or captured output, where a line may be anything that the spec printed. */
  isInSection = false;
  /** Whether the first message was that of a skip or an interrupt. */
  wasNoFault = false;
  private createdNamespace: string | null = null;
  private declaredAt: string | null = null;
  private firstEvent: string | null = null;
  private firstFailedAttempt: Attempt | null = null;
  private attempt = newAttempt();
  private retries = 0;
  private stepsAfterFailure: string[] = [];
  private message: OpenMessage | null = null;
  /** What follows a panic's location: its value, then its stack. */
  private afterPanic: { failure: RecordedFailure; text: TextEnds; indent: number } | null = null;

  read(line: Line): void {
    if (!line.isLogEntry && MARK.test(line.text) && this.readMark(line)) return;
    if (this.createdNamespace === null && line.text.length < MAX_ANNOUNCEMENT)
      this.createdNamespace = createdNamespaceIn(line.text);
    if (this.message) {
      if (line.text !== '') this.message.indent ??= line.indent;
      this.message.text.append(`${line.raw.slice(Math.min(line.indent, this.message.indent ?? 0))}\n`);
    } else if (this.afterPanic) {
      if (AFTER_PANIC.test(line.text)) this.endPanic();
      else this.afterPanic.text.append(`${line.raw.slice(Math.min(line.indent, this.afterPanic.indent))}\n`);
    }
  }

  get isInText(): boolean {
    return this.message !== null || this.afterPanic !== null;
  }

  skim({ lines }: Routine): void {
    if (this.createdNamespace === null && lines.includes(CREATED_NAMESPACE))
      for (const line of linesOf(lines)) this.read(line);
  }

  /** Before version 2.5 nothing announces a message: it is the text that comes next. */
  expectMessage(): void {
    this.endPanic();
    this.message = { text: new TextEnds(), indent: null, isAnnounced: false };
  }

  /** Ends a section or a message that the spec's own output only seemed to begin. */
  interrupt(): void {
    this.isInSection = false;
    this.message = null;
  }

  /** Whether a line at this depth may belong to a message that `[FAILED]` began. */
  isInMessage(indent = Number.POSITIVE_INFINITY): boolean {
    return this.message?.isAnnounced === true && indent >= (this.message.indent ?? 0);
  }

  get attempts(): number {
    return this.retries + 1;
  }

  get hasFailure(): boolean {
    return this.attempt.failure !== null && !this.attempt.isBrief;
  }

  /** The text since `expectMessage` that no location has closed. */
  unclosedMessage(): string {
    return this.message?.text.toString() ?? '';
  }

  /** A spec that failed is told by its last attempt, and one that flaked by its first. */
  failure(status: 'failed' | 'flaked', recorded?: RecordedFailure): Failure {
    this.endPanic();
    const attempt = status === 'flaked' ? (this.firstFailedAttempt ?? newAttempt()) : this.attempt;
    const known = recorded ?? attempt.failure ?? NO_FAILURE;
    const steps = ((!known.node?.endsWith('AfterEach') && attempt.stepsBeforeTeardown) || attempt.steps).map(parseStep);
    // A paste or a log can end within the message.
    const isCut = status === 'failed' && !recorded && !this.hasFailure && this.message?.isAnnounced;
    const failure = specFailure(isCut ? { ...known, message: this.unclosedMessage() } : known, steps);
    return failureOf({
      ...failure,
      namespace:
        this.createdNamespace ?? failure.namespace ?? namespaceIn([...attempt.steps, ...this.stepsAfterFailure]),
      declaredAt: this.declaredAt,
      attempts: this.attempts,
      startedAt: this.startedAt(),
    });
  }

  startedAt(): Instant | null {
    return this.firstEvent === null ? null : timeIn(this.firstEvent);
  }

  private readMark(line: Line): boolean {
    const { text } = line;
    if (!text.startsWith('STEP: ') && this.readFailure(line)) return true;
    // A message may quote steps, such as those of a progress report.
    if (this.message?.isAnnounced && !/^(?:<< |< Exit |::endgroup)/.test(text)) return false;
    if (text.startsWith('STEP: ')) {
      this.readStep(text);
      return this.message === null;
    }
    if (/^\[\w*AfterEach\] /.test(text)) this.attempt.stepsBeforeTeardown ??= [...this.attempt.steps];
    else if (text.startsWith('> Enter [')) this.readEntry(text);
    else if (/^(?:Ginkgo: )?Attempt #\d+ (?:Failed|Passed)/.test(text)) this.startAttempt(text.includes('Failed'));
    else if (text.endsWith('>>') || text.startsWith('::group::')) this.enterSection();
    else if (text.startsWith('<< ') || text === '::endgroup::') {
      this.isInSection = false;
      this.expectMessage();
    } else if (text.startsWith('< Exit [')) {
      this.endPanic();
      this.message = null;
    } else return false;
    return true;
  }

  private readFailure({ text, indent }: Line): boolean {
    const [, briefNode, briefLocation] = BRIEF_FAILURE.exec(text) ?? [];
    if (briefLocation) {
      this.message = null;
      if (this.attempt.failure) return true;
      this.attempt.failure = { ...NO_FAILURE, node: briefNode ?? null, location: briefLocation, at: timeIn(text) };
      this.attempt.isBrief = true;
      return true;
    }
    const [start] = MESSAGE_START.exec(text) ?? [];
    if (start !== undefined && !this.message?.isAnnounced) {
      this.endPanic();
      if (!this.hasFailure) this.wasNoFault = /SKIPPED|INTERRUPTED/.test(start);
      this.message = { text: new TextEnds(), indent, isAnnounced: true };
      this.message.text.append(`${text.slice(start.length)}\n`);
      return true;
    }
    const [, node, location] = MESSAGE_END.exec(text) ?? [];
    const [, file, lineNumber, githubNode] = GITHUB_MESSAGE_END.exec(text) ?? [];
    if (!location && !githubNode) return false;
    const message = this.unclosedMessage();
    const depth = this.message?.indent ?? indent;
    this.message = null;
    // When a spec fails twice, as in `It` and then in `AfterEach`, the first failure counts.
    if (this.hasFailure) return true;
    const annotated = file ? `${file}:${lineNumber}` : (this.attempt.failure?.location ?? null);
    const place = { node: node ?? githubNode ?? null, location: location ?? annotated };
    const failure = { ...NO_FAILURE, ...place, message, at: timeIn(text) };
    this.attempt.failure = failure;
    this.attempt.isBrief = false;
    if (/Test Panicked\s*$/.test(message.slice(-100)))
      this.afterPanic = { failure, text: new TextEnds(), indent: depth };
    return true;
  }

  private readStep(text: string): void {
    this.firstEvent ??= text;
    const steps = this.attempt.failure ? this.stepsAfterFailure : this.attempt.steps;
    if (steps.push(text) > STEPS_KEPT) steps.shift();
  }

  private readEntry(text: string): void {
    this.firstEvent ??= text;
    if (this.leafText !== null || !text.startsWith('> Enter [It] ')) return;
    const [, , leafText = null, declaredAt = null] = ENTER.exec(text) ?? [];
    this.leafText = leafText;
    this.declaredAt = declaredAt;
  }

  private startAttempt(lastOneFailed: boolean): void {
    this.endPanic();
    if (lastOneFailed) {
      this.firstFailedAttempt ??= this.attempt;
      this.retries += 1;
    }
    this.attempt = newAttempt();
  }

  private enterSection(): void {
    this.endPanic();
    this.isInSection = true;
    this.message = null;
  }

  private endPanic(): void {
    if (!this.afterPanic) return;
    const [panic = '', stack = ''] = this.afterPanic.text.toString().split(/^Full Stack Trace$/m);
    Object.assign(this.afterPanic.failure, { panic, stack });
    this.afterPanic = null;
  }
}

function parseStep(line: string): Step {
  const tail = STEP_TAIL.exec(line.slice(-600))?.[0] ?? '';
  return { text: line.slice('STEP: '.length, line.length - tail.length), at: timeIn(tail) };
}

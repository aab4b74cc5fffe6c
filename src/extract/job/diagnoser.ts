import { clip, detach } from '../clean-text.js';
import { type Line, lineOf, linesOf, type Routine } from '../log/lines.js';
import { type Diagnosis, hasFailed, type TestResult } from '../test-result.js';
import { diagnoseReport, REPORT_START } from './crash-reports.js';
import { diagnosisOf, Rank, surerOf } from './diagnosis.js';
import { lastOutputOf, steadyText } from './error-lines.js';
import { findErrorLine, IGNORED_EXIT } from './first-error.js';
import { RecentLines } from './recent-lines.js';

const REPORT_LINES = 80;
const MAX_LINE = 2000;
const TESTS_NAMED = 3;

/** Lines that say that something ended badly, though not why. */
const EXIT =
  /^(?:g?make(?:\[\d+\])?: \*\*\* (?!.{0,500}\(ignored\))|\+ EXIT_VALUE=[1-9]|Test Suite Failed|FAIL! |error: failed to execute wrapped)/;
const PACKAGE_FAILED = /^FAIL\s{1,10}\S+\s{1,10}[\d[]/;
/** What follows is the clean-up, or the output of targets that ran beside the one that failed. */
const AFTERMATH = /^\+ EXIT_VALUE=[1-9]|Waiting for unfinished jobs/;
const SUCCESS = /^\+ EXIT_VALUE=0/;
/** Lines that show that the job got past whatever came before. */
const PROGRESS = /^(?:Running Suite: |SUCCESS! |Test Suite Passed|Set kubectl context to |ok\s{1,10}\S+\s{1,10}[\d(])/;
/** Lines that no process prints after it has crashed. */
const ALIVE = /^(?:Ran \d+ of \d+ Specs|--- PASS|PASS$|• \[)/;
const ENTRYPOINT = /^(?:\{"component":"entrypoint"|time="[^"]{1,40}" level=error msg="(?:Process did|Entrypoint))/;
const CONFLICT = /^(?:CONFLICT \(|Automatic merge failed)/;
/** In the progress report with which Ginkgo answers the signal. */
const CURRENT_STEP = /^At \[By Step\] /;
/** Ginkgo prints the output of each parallel process in turn, so what follows this is another's. */
const END_OF_PROCESS = /^Exit result of proc \d+:$/;
export const RETRY = /\bretr(?:y|ying)\b/i;

const MARKS = [
  EXIT,
  PACKAGE_FAILED,
  SUCCESS,
  PROGRESS,
  ALIVE,
  ENTRYPOINT,
  CONFLICT,
  CURRENT_STEP,
  END_OF_PROCESS,
  REPORT_START,
];
const ANY_MARK = new RegExp(`^(?:${MARKS.map(({ source }) => source.slice(1)).join('|')})`);

function isPassedCheck(text: string): boolean {
  const last = text[text.length - 1];
  return last === 'k'
    ? text.endsWith('... ok')
    : last === 'd' && (text.endsWith('.Passed') || text.endsWith(')Skipped'));
}

/** Finds what ended a job. It only remembers recent lines, and examines them when one says that something failed. */
export class JobDiagnoser {
  private recent = new RecentLines();
  /** The opening lines of a panic, a race or a compiler's complaint. */
  private report: string[] | null = null;
  /** A panic that may yet prove to be quoted from a pod's log. */
  private crash: Diagnosis | null = null;
  private cause: Diagnosis | null = null;
  /** The error before the first line that told of a failure. */
  private exit: Diagnosis | null = null;
  /** What `exit` was before the line just read, in case the script ignores that line's failure. */
  private beforeExit: { exit: Diagnosis | null } | null = null;
  private isInAftermath = false;
  private timeout: { notice: string; lastOutput: string; step?: string } | null = null;
  private ending: 'unknown' | 'package-failed' | 'failed' | 'succeeded' = 'unknown';

  get hasSucceeded(): boolean {
    return this.ending === 'succeeded';
  }

  read(whole: Line, isQuoted = whole.isLogEntry): void {
    if (whole.text === '') return;
    const line = whole.text.length > MAX_LINE ? lineOf(detach(clip(whole.raw, MAX_LINE))) : whole;
    const { text } = line;
    if (this.beforeExit && IGNORED_EXIT.test(text)) this.exit = this.beforeExit.exit;
    this.beforeExit = null;
    if (!isQuoted && ANY_MARK.test(text)) {
      if (!REPORT_START.test(text)) {
        this.readMark(text);
        return;
      }
      this.startReport();
    }
    if (this.report && this.report.push(text) >= REPORT_LINES) this.endReport();
    // A long list of checks that passed must not push out the one that failed.
    if (!isQuoted && isPassedCheck(text)) return;
    this.recent.add(line);
  }

  get maySkim(): boolean {
    return this.report === null && this.beforeExit === null;
  }

  skim(routine: Routine): void {
    this.recent.add(routine);
  }

  /** For a CI system that says so in words of its own. */
  noteExit(notice: string): void {
    this.endReport();
    this.noteCause(this.crash);
    this.readExit(notice);
    this.ending = 'failed';
  }

  noteTimeout(notice: string): void {
    this.timeout ??= { notice, lastOutput: this.recent.lines.findLast(({ text }) => !/^[{:]/.test(text))?.text ?? '' };
  }

  diagnose(results: TestResult[]): Diagnosis | null {
    this.endReport();
    if (this.timeout)
      return diagnosisOf('timeout', Rank.timeout, `${this.timeout.notice}\n${this.waitingFor(results)}`);
    if (this.hasSucceeded) return null;
    // gotestsum reports a package as failed even if its tests then pass on a rerun.
    const hasFailedRun = this.ending === 'failed' || (this.ending === 'package-failed' && !results.some(hasFailed));
    const atExit = this.exit && (this.exit.rank > Rank.exit || this.isInAftermath) ? this.exit : null;
    const found = surerOf(this.cause, this.crash) ?? atExit ?? surerOf(this.exit, this.errorInRecentLines());
    return found && { ...found, provesFailure: found.provesFailure || hasFailedRun };
  }

  private readMark(line: string): void {
    this.endReport();
    if (ALIVE.test(line)) this.crash = null;
    else if (END_OF_PROCESS.test(line)) this.noteCause(this.crash);
    else if (ENTRYPOINT.test(line)) this.readEntrypoint(line);
    else if (CONFLICT.test(line)) this.noteCause(diagnosisOf('merge-conflict', Rank.mergeConflict, line));
    else if (CURRENT_STEP.test(line)) {
      if (this.timeout) this.timeout.step ??= line.replace(CURRENT_STEP, '').split(' (Step Runtime', 1)[0];
    } else {
      this.noteCause(this.crash);
      if (SUCCESS.test(line)) this.ending = 'succeeded';
      else if (PROGRESS.test(line)) this.readProgress(line);
      else this.readExit(line);
      this.recent = new RecentLines();
    }
  }

  /** The first exit is nearest to the cause: those after it pass it on, and clean-up has errors of its own. */
  private readExit(line: string): void {
    if (EXIT.test(line)) this.ending = 'failed';
    else if (this.ending !== 'failed') this.ending = 'package-failed';
    const isSettled = this.exit && (this.exit.rank >= Rank.error || this.isInAftermath) && !this.hasRetried();
    this.isInAftermath ||= AFTERMATH.test(line);
    if (isSettled) return;
    this.beforeExit = { exit: this.exit };
    const found = this.errorInRecentLines();
    if (found && found.rank >= (this.exit?.rank ?? Rank.exit)) this.exit = found;
    // With no line that reads like an error, only the last output tells this exit from others.
    const told = [lastOutputOf(this.recent.lines), steadyText(line)];
    this.exit ??= diagnosisOf('other', Rank.exit, told.join('\n'), false);
  }

  private readProgress(line: string): void {
    const isSurvived = line === 'Test Suite Passed' || this.cause?.rank === Rank.mergeConflict;
    if (isSurvived && this.ending === 'unknown') this.cause = this.crash = null;
    if (!this.hasRetried()) return;
    this.exit = null;
    this.isInAftermath = false;
    this.ending = 'unknown';
  }

  private readEntrypoint(line: string): void {
    const [notice] = /Process did not finish before \S{1,30} timeout/.exec(line) ?? [];
    const [interrupt] = /Entrypoint received interrupt: \w+/.exec(line) ?? [];
    const [, ending] = /wrapped process failed: ([\w :]{1,40})/.exec(line) ?? [];
    if (notice) this.noteTimeout(notice);
    else if (interrupt) this.noteCause(diagnosisOf('aborted', Rank.aborted, interrupt));
    else if (ending) this.readMark(`error: failed to execute wrapped command: ${ending}`);
  }

  private waitingFor(results: TestResult[]): string {
    const cutOff = new Set(results.filter(({ status }) => status === 'cut-off').map(({ name }) => name));
    const lines = [...cutOff].slice(0, TESTS_NAMED).map((name) => `Still running: ${name}`);
    if (this.timeout?.step) lines.push(`At the step: ${this.timeout.step}`);
    if (lines.length === 0 && this.timeout?.lastOutput)
      lines.push(`Last output: ${steadyText(this.timeout.lastOutput)}`);
    return lines.join('\n');
  }

  private hasRetried(): boolean {
    return this.exit !== null && this.recent.lines.some(({ text }) => RETRY.test(text));
  }

  private errorInRecentLines(): Diagnosis | null {
    return findErrorLine(this.recent.lines);
  }

  private noteCause(diagnosis: Diagnosis | null): void {
    this.cause = surerOf(this.cause, diagnosis);
  }

  private startReport(): void {
    // A second panic, or the package that failed to compile, is named right below the first line.
    if (this.report?.length === 1 && /^(?:panic|Failed to compile)/.test(this.report[0] ?? '')) return;
    this.endReport();
    this.report = [];
  }

  private endReport(): void {
    const found = this.report && diagnoseReport(this.report);
    this.report = null;
    if (found?.rank === Rank.crash) this.crash ??= found;
    else this.noteCause(found);
  }
}

/** Why a step failed, from the output that a JUnit file quotes for it. */
export function diagnoseOutput(output: string, stepName: string): Diagnosis {
  const diagnoser = new JobDiagnoser();
  const lines = linesOf(output);
  for (const line of lines) diagnoser.read(line);
  const found = diagnoser.diagnose([]);
  if (found && found.rank > Rank.exit) return { ...found, provesFailure: true };
  const last = lastOutputOf(lines);
  return diagnosisOf('other', Rank.exit, last ? `${last}\nin ${stepName}` : `${stepName} failed`);
}

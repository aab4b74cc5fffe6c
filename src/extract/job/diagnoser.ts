import { clip, detach } from '../clean-text.js';
import { describePanic, describeRace } from '../go/stack.js';
import { type Line, linesOf } from '../log/lines.js';
import { type Diagnosis, hasFailed, type Outcome } from '../outcome.js';
import { diagnosisOf, Rank, surerOf } from './diagnosis.js';
import { findErrorLine, steadyText } from './error-lines.js';

const RECENT_LINES = 150;
const REPORT_LINES = 80;
const MAX_LINE = 2000;

/** Lines that say that something ended badly, though not why. */
const EXIT =
  /^(?:g?make(?:\[\d+\])?: \*\*\* (?!.{0,500}\(ignored\))|\+ EXIT_VALUE=[1-9]|Test Suite Failed|FAIL! |error: failed to execute wrapped|ERRO\[.{0,40}\] Some steps failed)/;
const PACKAGE_FAILED = /^FAIL\s{1,10}\S+\s/;
/** Lines that show that the job got past whatever came before. */
const PROGRESS = /^(?:Running Suite: |SUCCESS! |Test Suite Passed|Set kubectl context to |ok\s{1,10}\S+\s{1,10}[\d(])/;
/** Lines that no process prints after it has crashed. */
const ALIVE = /^(?:Ran \d+ of \d+ Specs|--- PASS|PASS$|• \[)/;
const ENTRYPOINT = /^(?:\{"component":"entrypoint"|time="[^"]{1,40}" level=error msg="(?:Process did|Entrypoint))/;
const REPORT_START =
  /^(?:panic: |fatal error: |WARNING: DATA RACE$|Failed to compile \S+:|# [\w.-]+\/\S+(?: \[\S+\])?$)/;
const CONFLICT = /^(?:CONFLICT \(|Automatic merge failed)/;
const MARK = new RegExp(
  [EXIT, PACKAGE_FAILED, PROGRESS, ALIVE, ENTRYPOINT, REPORT_START, CONFLICT, /^\+ EXIT_VALUE=0/]
    .map(({ source }) => source.slice(1))
    .join('|')
    .replace(/.*/, '^(?:$&)'),
);

/** Finds what ended a job. It only remembers recent lines, and examines them when one says that something failed. */
export class JobDiagnoser {
  private recent: string[] = [];
  /** The opening lines of a panic, a race or a compiler's complaint. */
  private report: string[] | null = null;
  /** A panic that may yet prove to be quoted from a pod's log. */
  private crash: Diagnosis | null = null;
  private cause: Diagnosis | null = null;
  private exit: Diagnosis | null = null;
  private timeout: { notice: string; lastLine: string } | null = null;
  private hasExited = false;
  private hasFailedPackage = false;
  private hasSucceeded = false;

  read({ text }: Line): void {
    if (text === '') return;
    const line = text.length > MAX_LINE ? detach(clip(text, MAX_LINE)) : text;
    if (MARK.test(line) && this.readMark(line)) return;
    if (this.report && this.report.push(line) >= REPORT_LINES) this.endReport();
    if (this.recent.push(line) >= 2 * RECENT_LINES) this.recent = this.recent.slice(RECENT_LINES);
  }

  diagnose(outcomes: Outcome[], runningSpec: string | null): Diagnosis | null {
    this.endReport();
    if (this.hasSucceeded) return null;
    const found = surerOf(surerOf(this.cause, this.crash), this.timeoutDiagnosis(runningSpec));
    if (found) return found;
    // gotestsum reports a package as failed even if its tests then pass on a rerun.
    const provesFailure = this.hasExited || (this.hasFailedPackage && !outcomes.some(hasFailed));
    const last = this.exit && this.exit.rank > Rank.exit ? this.exit : surerOf(this.exit, this.errorInRecentLines());
    return last && { ...last, provesFailure: provesFailure || (!this.exit && last.provesFailure) };
  }

  private readMark(line: string): boolean {
    if (REPORT_START.test(line)) {
      // A panic within a panic is printed on the next line.
      if (!(this.report?.length === 1 && /^(?:panic|Failed to compile)/.test(this.report[0] ?? ''))) {
        this.endReport();
        this.report = [];
      }
      return false;
    }
    this.endReport();
    if (ALIVE.test(line)) this.crash = null;
    else if (ENTRYPOINT.test(line)) this.readEntrypoint(line);
    else if (CONFLICT.test(line))
      this.cause = surerOf(this.cause, diagnosisOf('merge-conflict', Rank.mergeConflict, line));
    else {
      this.cause = surerOf(this.cause, this.crash);
      this.hasSucceeded = line.startsWith('+ EXIT_VALUE=0');
      if (EXIT.test(line) || PACKAGE_FAILED.test(line)) this.readExit(line);
      else if (line.startsWith('Running Suite') || line.startsWith('Set kubectl')) this.forgetSurvivedExit();
      this.recent = [];
    }
    return true;
  }

  /** The first exit is nearest to the cause: those after it pass it on, and clean-up has errors of its own. */
  private readExit(line: string): void {
    if (EXIT.test(line)) this.hasExited = true;
    else this.hasFailedPackage = true;
    if (this.exit && this.exit.rank >= Rank.error && !this.recent.some((each) => /\bretr(?:y|ying)\b/i.test(each)))
      return;
    const bare = diagnosisOf('other', Rank.exit, steadyText(line.replace(/(?<!\s)\s+[\d.]+s$/, '')));
    const found = this.errorInRecentLines();
    this.exit = found && found.rank >= (this.exit?.rank ?? 0) ? found : (this.exit ?? bare);
  }

  /** A make that failed and was run again, with more luck. */
  private forgetSurvivedExit(): void {
    if (!this.recent.some((line) => /\bretr(?:y|ying)\b/i.test(line))) return;
    this.exit = null;
    this.hasExited = false;
  }

  private readEntrypoint(line: string): void {
    const [notice] = /Process did not finish before \S{1,30} timeout/.exec(line) ?? [];
    const [interrupt] = /Entrypoint received interrupt: \w+/.exec(line) ?? [];
    if (notice) this.timeout ??= { notice, lastLine: this.recent.findLast((each) => /^[^{+]/.test(each)) ?? '' };
    else if (interrupt) this.cause = surerOf(this.cause, diagnosisOf('aborted', Rank.aborted, interrupt));
    else if (line.includes('wrapped process failed')) {
      this.hasSucceeded = false;
      this.readExit(`error: failed to execute wrapped command: ${/exit status \d+/.exec(line)?.[0] ?? 'killed'}`);
      this.recent = [];
    }
  }

  private timeoutDiagnosis(runningSpec: string | null): Diagnosis | null {
    if (!this.timeout) return null;
    const { notice, lastLine } = this.timeout;
    const waiting = runningSpec ? `Still running: ${runningSpec}` : lastLine && `Last output: ${steadyText(lastLine)}`;
    return diagnosisOf('timeout', Rank.timeout, `${notice}\n${waiting}`);
  }

  private errorInRecentLines(): Diagnosis | null {
    return findErrorLine(this.recent.slice(-RECENT_LINES));
  }

  private endReport(): void {
    const [first = '', ...rest] = this.report ?? [];
    const text = [first, ...rest].join('\n');
    this.report = null;
    if (first.startsWith('WARNING')) {
      if ((this.cause?.rank ?? 0) < Rank.race) this.cause = diagnosisOf('race', Rank.race, describeRace(text));
    } else if (/^(?:panic|fatal)/.test(first)) {
      if (this.crash || !rest.some((line) => /^goroutine \d+ /.test(line))) return;
      const isTimeout = first.includes('test timed out after');
      this.crash = diagnosisOf(isTimeout ? 'timeout' : 'panic', Rank.crash, isTimeout ? first : describePanic(text));
    } else if (first !== '' && !this.cause) {
      const errors = rest.filter((line) => /^\S{1,300}\.go:\d+(?::\d+)?: /.test(line)).slice(0, 3);
      const isFailure = errors.length > 0 || first.startsWith('Failed');
      if (isFailure)
        this.cause = diagnosisOf(
          'build',
          Rank.build,
          [first, ...(errors.length > 0 ? errors : rest.slice(0, 1))].join('\n'),
        );
    }
  }
}

/** Why a step failed, from the output that a JUnit file quotes for it. */
export function diagnoseOutput(output: string, stepName: string): Diagnosis {
  const diagnoser = new JobDiagnoser();
  for (const line of linesOf(output)) diagnoser.read(line);
  const found = diagnoser.diagnose([], null);
  // The log has the same error with more around it.
  if (found && found.rank > Rank.exit) return { ...found, rank: found.rank - 0.5, provesFailure: true };
  return diagnosisOf('other', Rank.exit, `${stepName} failed`);
}

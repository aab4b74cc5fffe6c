import type { JobErrorKind } from '../../model/results.js';
import { cleanName } from '../collector.js';
import type { JobDiagnoser } from '../job/diagnoser.js';
import { diagnosisOf, inStep, Rank } from '../job/diagnosis.js';
import { FOLLOW_UP, steadyText } from '../job/error-lines.js';
import type { Steps } from '../job/steps.js';
import type { Diagnosis, TestResult } from '../test-result.js';
import type { StepFrame } from './kind.js';
import { type Line, lineOf } from './lines.js';

const COMMAND = /^##\[(\w{1,20})\](.*)/s;
/** What the runner prints, with no command, once the job's own steps are over. */
const AFTER_STEPS = /^(?:Post job cleanup\.|Cleaning up orphan processes)$/;
/** The web page shows an error without its command. */
const COPIED_EXIT = /^Error: (Process completed with exit code \d+\.)$/;
const EXIT =
  /^(?:Process completed with|The process '.{1,300}' failed with|Final attempt failed\..{0,40}) exit(?:ed with error)? code \d+/;
const TIMEOUT = /has (?:timed out after|exceeded the maximum execution time of) [\w .]{1,30}/;
const STOPS: [JobErrorKind, RegExp][] = [
  ['pod', /^The runner has received a shutdown signal|runner.{0,100} lost communication with the server/],
  ['aborted', /^The operation was canceled/],
];
/** A step's header ends with these. A group that a script opens has none. */
const HEADER_FIELD = /^(?:shell: |with:$|env:$)/;
const MAX_STEP_NAME = 100;
const MAX_FAILED_STEPS = 20;
/** These fail for a reason of their own, even if they print none. */
const CHECK = /lint|verif|fmt|\bvet\b|build|generate|diff/i;

/** `notice` is the runner's last word on the step. */
type EndedStep = { name: string | null; output: JobDiagnoser; notice: string; hasFailedTest: boolean };

/** The log of a GitHub Actions job. The first step that failed is the cause, and most of those after it only collect or clean up. */
export class ActionsLog implements StepFrame {
  private step: string | null = null;
  private header: 'opened' | 'confirmed' | null = null;
  /** Problem matchers mark harmless lines too, so an annotation tells of a failure only if the step ends with it. */
  private lastAnnotation: string | null = null;
  private readonly failed: EndedStep[] = [];
  private hasStepFailed = false;
  private hasEnded = false;

  constructor(private readonly steps: Steps) {}

  get isBusy(): boolean {
    return this.lastAnnotation !== null;
  }

  unwrap(line: Line): Line | null {
    if (line.isLogEntry) {
      this.lastAnnotation = null;
      return line;
    }
    const { text } = line;
    const [, command, rest = ''] = (text.startsWith('##[') && COMMAND.exec(text)) || [];
    if (command) return this.readCommand(command, rest);
    if (text.length < 50) {
      const [, exit] = COPIED_EXIT.exec(text) ?? [];
      if (exit) return this.readCommand('error', exit);
      if (AFTER_STEPS.test(text)) {
        this.beginStep(null);
        this.steps.endOutput();
        this.hasEnded = true;
        return null;
      }
    }
    if (this.header === 'opened' && HEADER_FIELD.test(text)) this.header = 'confirmed';
    if (text !== '') this.lastAnnotation = null;
    return line;
  }

  diagnose(results: TestResult[]): Diagnosis | null | undefined {
    if (this.lastAnnotation !== null) this.fail(this.lastAnnotation);
    const [first] = this.failed;
    if (first) return this.diagnoseStep(first, results);
    return this.hasEnded ? null : undefined;
  }

  ownError(): Diagnosis | undefined {
    if (this.failed.length < 2) return undefined;
    // If the log shows no failed test, any step may be that of a runner which only its JUnit tells of.
    const showsTests = this.failed.some(({ hasFailedTest }) => hasFailedTest);
    return this.failed
      .filter(({ name, hasFailedTest }) => !hasFailedTest && name !== null)
      .map((step) => this.diagnoseStep(step, []))
      .find(({ error: { kind, message }, step }) => {
        const isSilent = /^Step .* failed(?:\nProcess completed.*)?$/.test(message) && !CHECK.test(message);
        const isEcho = kind === 'aborted' || isSilent || FOLLOW_UP.test(`${step?.name}\n${message}`);
        return kind === 'build' || (showsTests && !isEcho);
      });
  }

  private diagnoseStep({ name, output, notice }: EndedStep, results: TestResult[]): Diagnosis {
    const [timeout] = TIMEOUT.exec(notice) ?? [];
    if (timeout) output.noteTimeout(`The ${notice.startsWith('The job') ? 'job' : 'step'} ${timeout}`);
    const [stop] = STOPS.find(([, pattern]) => pattern.test(notice)) ?? [];
    const found = stop ? diagnosisOf(stop, Rank.aborted, notice) : this.causeOf(output, notice, results);
    return inStep(found, { name, phase: null, reason: null }, { isNamed: found.rank <= Rank.mention });
  }

  /** An action states its error in an annotation; a script prints it, and the runner adds only the exit code. */
  private causeOf(output: JobDiagnoser, notice: string, results: TestResult[]): Diagnosis {
    const isExit = EXIT.test(notice);
    output.noteExit(notice);
    const found = output.diagnose(results);
    if (found && (isExit || found.rank > Rank.error)) return found;
    return diagnosisOf('other', isExit ? Rank.exit : Rank.error, steadyText(notice));
  }

  /** Groups and annotations go on as the commands that the test runners printed. */
  private readCommand(command: string, rest: string): Line | null {
    if (command === 'group') {
      if (rest.startsWith('Run ')) this.beginStep(cleanName(rest.slice('Run '.length)).slice(0, MAX_STEP_NAME));
      return lineOf(`::group::${rest}`);
    }
    if (command === 'endgroup') {
      // The header quotes the script, with every error that it could print.
      if (this.header === 'confirmed') this.steps.switchTo();
      this.header = null;
      return lineOf('::endgroup::');
    }
    if (/^\w+(?: \(\w+\))? \d\d\/\d\d\/\d\d [\d:.]+$/.test(rest)) return lineOf(`::${command}::${rest}`);
    if (command !== 'error') return null;
    if ([EXIT, TIMEOUT, ...STOPS.map(([, pattern]) => pattern)].some((pattern) => pattern.test(rest))) {
      this.fail(rest);
      return null;
    }
    this.lastAnnotation = rest.trim();
    return { ...lineOf(rest), isMarkedAsError: true };
  }

  private beginStep(name: string | null): void {
    if (this.lastAnnotation !== null) this.fail(this.lastAnnotation);
    this.steps.switchTo();
    this.step = name;
    this.hasStepFailed = false;
    this.header = name === null ? null : 'opened';
  }

  private fail(notice: string): void {
    const hasFailedTest = this.steps.endOutput();
    const output = this.steps.switchTo();
    this.lastAnnotation = null;
    const step = { name: this.step, output, notice, hasFailedTest };
    const [first = step] = this.failed;
    // A step may end with several notices.
    if (!this.hasStepFailed && this.failed.length < MAX_FAILED_STEPS) this.failed.push(step);
    this.hasStepFailed = true;
    // A timeout or a lost runner first shows as a cancelled or killed step.
    const isVague = /^The operation was canceled|exit code 1(?:37|43)\b/.test(first.notice);
    if (isVague && (TIMEOUT.test(notice) || STOPS[0]?.[1].test(notice))) first.notice = notice;
  }
}

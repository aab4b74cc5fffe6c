import type { FailedStep } from '../../model/results.js';
import { diagnoseStepError, phaseOf, stepOfPod } from '../job/ci-operator.js';
import type { JobDiagnoser } from '../job/diagnoser.js';
import { diagnosisOf, inStep, Rank } from '../job/diagnosis.js';
import type { Steps } from '../job/steps.js';
import type { Diagnosis, TestResult } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import type { StepFrame } from './kind.js';
import { type Line, lineOf } from './lines.js';

const ENTRY = /^(?:INFO|WARN|ERRO)\[\d{4}-[^\]]{1,30}\] ?/;
const OUTPUT_START = /^(?:Logs for container \S+ in pod (\S{1,300}):|Build (\S{1,300}) failed, printing logs:)$/;
/** A step's own tools may log in the same format, so only these end its output. */
const OWN =
  /^(?:Step (?:phase )?\S+ (?:failed|succeeded) after |Running (?:step \S+\.$|multi-stage )|Signalling observer |Releasing (?:leases|cluster claim)|Ran for \S+$|Build \S+ (?:succeeded|previously failed)|Reporting job state |Some steps failed:)/;
const STEP_FAILED = /^Step (\S{1,300}) failed after /;
const REPORT = /^Reporting job state '(\w+)'(?: with reason '(?:\w+:)*?(\w{1,100})(?::running_pod)?')?/;
const MAX_OUTPUTS = 20;

/** The log of OpenShift's ci-operator: its progress, the output of each pod that failed, and a closing list of errors. */
export class CiOperatorLog implements StepFrame {
  private test: string | null = null;
  private phase: FailedStep['phase'] = null;
  private running: string | null = null;
  /** The first pod that failed in the phase, and the first that failed a phase. Others were allowed to. */
  private suspect: string | null = null;
  private culprit: { pod: string; phase: FailedStep['phase'] } | null = null;
  private readonly outputs = new Map<string, JobDiagnoser>();
  /** The job's diagnoser, while a pod's output has another. */
  private outer: JobDiagnoser | null = null;
  private isFirstLineOfOutput = false;
  private errors: TextEnds | null = null;
  private isInErrors = false;
  private report: { state: string; reason: string | null } | null = null;

  constructor(private readonly steps: Steps) {}

  get isBusy(): boolean {
    return this.isInErrors || this.isFirstLineOfOutput;
  }

  unwrap(line: Line): Line | null {
    if (line.isLogEntry && !this.isInErrors) return line;
    const [entry] = (line.text[4] === '[' && ENTRY.exec(line.text)) || [];
    const isFirst = this.isFirstLineOfOutput;
    this.isFirstLineOfOutput = false;
    if (entry !== undefined) {
      const text = line.text.slice(entry.length);
      if (this.readOwn(text.trim())) return null;
      if (isFirst) return lineOf(text);
      if (text === '') return null;
    } else if (line.text === 'error: some steps failed:') return this.readOwn('Some steps failed:') ? null : line;
    if (!this.isInErrors) return line;
    this.errors?.append(`${line.raw}\n`);
    // The list repeats the end of the output, whose tests would be counted again.
    return this.outputs.size > 0 ? null : line;
  }

  diagnose(results: TestResult[]): Diagnosis | null | undefined {
    if (this.report?.state === 'succeeded') return null;
    if (!this.errors && !this.report && this.phase === null && this.outputs.size === 0) return undefined;
    this.endOutput();
    const reason = this.report?.reason ?? null;
    const diagnosisFor = (pod: string): Diagnosis | null => this.outputs.get(pod)?.diagnose(results) ?? null;
    const named = (pod: string | null): string | null => pod && stepOfPod(pod, this.test);
    const outer = this.steps.current.diagnose(results);
    // Prow stopped ci-operator itself, which then fails whatever step was running.
    if (outer && outer.rank >= Rank.aborted && (reason === 'interrupted' || !this.errors))
      return inStep(outer, { name: named(this.culprit?.pod ?? this.running), phase: this.phase, reason });
    if (this.errors) return diagnoseStepError(this.errors.toString(), { reason, diagnosisFor });
    const { pod, phase } = this.culprit ?? { pod: this.suspect ?? [...this.outputs.keys()][0], phase: this.phase };
    if (pod === undefined) return undefined;
    return inStep(diagnosisFor(pod) ?? diagnosisOf('other', Rank.exit, ''), { name: named(pod), phase, reason });
  }

  private readOwn(text: string): boolean {
    const [, pod, build] = OUTPUT_START.exec(text) ?? [];
    const printed = pod ?? build;
    if (printed === undefined && !OWN.test(text)) return false;
    this.endOutput();
    this.isInErrors = text === 'Some steps failed:';
    if (this.isInErrors) this.errors ??= new TextEnds();
    else if (printed === undefined) this.readProgress(text);
    else {
      this.outer = this.steps.switchTo();
      this.isFirstLineOfOutput = true;
      if (!this.outputs.has(printed) && this.outputs.size < MAX_OUTPUTS) this.outputs.set(printed, this.steps.current);
    }
    return true;
  }

  private readProgress(text: string): void {
    const [, state, reason = null] = REPORT.exec(text) ?? [];
    const [, failed] = STEP_FAILED.exec(text) ?? [];
    const lastWord = text.slice(text.lastIndexOf(' ') + 1);
    if (state) this.report ??= { state, reason };
    else if (failed) this.suspect ??= failed.includes('-observer') ? null : failed;
    else if (text.startsWith('Running multi-stage test ')) this.test = lastWord;
    else if (text.startsWith('Running step ')) this.running = lastWord.slice(0, -1);
    else if (text.startsWith('Running multi-stage phase ')) this.phase = phaseOf(lastWord);
    else if (text.startsWith('Step phase ')) {
      const [, , phase, result] = text.split(' ');
      if (result === 'failed' && this.suspect) this.culprit ??= { pod: this.suspect, phase: phaseOf(phase) };
      this.suspect = null;
    }
  }

  private endOutput(): void {
    if (!this.outer) return;
    this.steps.endOutput();
    this.steps.switchTo(this.outer);
    this.outer = null;
  }
}

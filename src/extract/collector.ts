import { clip, detach, maskTokens, plainText, storable, withoutControls } from './clean-text.js';
import { decisiveOf, suiteFailure } from './job/diagnosis.js';
import {
  MAX_DETAILED_FAILURES,
  MAX_FAILURES,
  MAX_MESSAGE,
  MAX_NAME,
  MAX_NAMED_RESULTS,
  MAX_RESULTS,
  Refusal,
} from './limits.js';
import { relativeLocation } from './location.js';
import { cleanMessage } from './message.js';
import {
  type Diagnosis,
  type Failure,
  type FileResults,
  hasFailed,
  type Miscount,
  type OwnError,
  type TestResult,
  type Totals,
} from './test-result.js';

const MAX_LABELS = 30;
const MAX_KNOWN_LABELS = 1000;
const MAX_NAMELESS = 100;
const MAX_OWN_ERRORS = 200;
const MAX_STEP = 200;
/** No runner counts more tests, or more attempts, than this. */
const MAX_COUNT = 10_000_000;
const BRIEF_MESSAGE = 200;
const TOO_MANY_TO_NAME = `has over ${MAX_NAMED_RESULTS.toLocaleString('en-US')} results, so later passes are counted but not named`;
const REPLACEMENT = '\ufffd';
const NOT_UTF8 = `has bytes that are not UTF-8 in a test's name or message, which are read as ${REPLACEMENT}; save it as UTF-8`;

/** Where the readers of one file put what they find. All text is cleaned and bounded on the way in. */
export class ResultCollector {
  readonly results: TestResult[] = [];
  readonly totals: Totals[] = [];
  readonly unnamed = { passed: 0, skipped: 0 };
  readonly warnings = new Set<string>();
  readonly nameless: Failure[] = [];
  diagnosis: Diagnosis | null = null;
  readonly ownErrors: OwnError[] = [];
  readonly unfinished: FileResults['unfinished'] = [];
  readonly miscounts: Miscount[] = [];
  /** What a runner says has failed before or beside its tests, such as a file that does not load. */
  errorOutsideTests: Diagnosis | null = null;
  lacksCloudResources: boolean | undefined;
  hasTestOutput = false;
  isIncomplete = false;
  private failures = 0;
  /** A test that passes a thousand times, as in a stress run, is kept once. */
  private readonly latestByName = new Map<string, TestResult>();
  private readonly labels = new Map<string, string>();
  private lastSuite: { printed: string | null; clean: string | null } = { printed: null, clean: null };

  add(result: TestResult): void {
    this.hasTestOutput = true;
    const name = cleanName(result.name);
    const suite = this.cleanSuite(result.suite);
    const { status, framework, certainty, section, span, retriedBy, isRecap, isOwnOutput, isFromConsole } = result;
    const latest = this.latestByName.get(name);
    const isNothingNew = latest?.status === status && latest.suite === suite && latest.section === section;
    if (name === '' || (isNothingNew && !hasFailed(result))) return;
    if (this.results.length >= MAX_NAMED_RESULTS && !latest && (status === 'passed' || status === 'skipped')) {
      this.unnamed[status] += 1;
      this.warnings.add(TOO_MANY_TO_NAME);
      return;
    }
    this.refuseBeyondLimit(1);
    if (result.failure) this.refuseBeyondFailures(1);
    const labels = result.labels?.length
      ? result.labels.slice(0, MAX_LABELS).map((label) => this.cleanLabel(label))
      : undefined;
    const failure = result.failure && cleanFailure(result.failure, ++this.failures <= MAX_DETAILED_FAILURES);
    if (name.includes(REPLACEMENT) || failure?.message.includes(REPLACEMENT)) this.warnings.add(NOT_UTF8);
    if (failure && /\s\s|[^\S ]|^\s|\s$/.test(result.name)) failure.respaced = true;
    const clean = {
      name,
      suite,
      status,
      framework,
      labels,
      certainty,
      section,
      span,
      failure,
      retriedBy,
      isRecap,
      isOwnOutput,
      isFromConsole,
      lacksVerdict: result.lacksVerdict,
    };
    this.results.push(clean);
    this.latestByName.set(name, clean);
  }

  addNameless(failure: Failure): void {
    this.hasTestOutput = true;
    if (this.nameless.length < MAX_NAMELESS) this.nameless.push(cleanFailure(failure, true));
  }

  addTotals(totals: Totals): void {
    this.hasTestOutput = true;
    this.refuseBeyondLimit(1);
    if (Math.max(totals.passed, totals.skipped) <= MAX_COUNT) this.totals.push({ ...totals, id: cleanName(totals.id) });
    else this.warnings.add('has a total that is too large to be true, which is not counted');
  }

  /** A test may have several headings, and several tests one name, so any count between the two agrees. */
  checkTally(runner: string, counted: number, read: { tests: number; headings: number }): void {
    if ((counted < read.tests || counted > read.headings) && this.miscounts.length < MAX_OWN_ERRORS)
      this.miscounts.push({ runner, counted, read: read.tests });
  }

  /** For a runner that began its tests and did not get to their end. */
  addUnfinished(runner: string): void {
    this.hasTestOutput = true;
    this.warnings.add(`stops before ${runner} has finished, so results may be missing`);
    if (this.unfinished.length < MAX_OWN_ERRORS) this.unfinished.push({ framework: 'other', suite: null });
  }

  addErrorOutsideTests(error: Diagnosis): void {
    this.errorOutsideTests ??= error;
    this.addOwnError(error);
  }

  /** Notes that a part of the file could not be read. */
  warnOfLoss(warning: string): void {
    this.warnings.add(warning);
    this.isIncomplete = true;
  }

  addDiagnosis(diagnosis: Diagnosis): void {
    this.diagnosis = decisiveOf(this.diagnosis, diagnosis);
  }

  /** For a Ginkgo suite that its report calls failed. Its results begin at `firstResult`. */
  addFailedSuite(reason: string, firstResult: number): void {
    const found = suiteFailure(reason);
    this.addDiagnosis(found);
    const isEcho = /did not run|Interrupted/.test(reason) || this.results.slice(firstResult).some(hasFailed);
    if (!isEcho) this.addOwnError(found);
  }

  addOwnError(error: OwnError): void {
    if (this.ownErrors.length < MAX_OWN_ERRORS) this.ownErrors.push(error);
  }

  /** For a reader that holds results back, such as Go's until their package is named. */
  refuseBeyondLimit(held: number): void {
    if (this.results.length + this.totals.length + held <= MAX_RESULTS) return;
    throw new Refusal(`it holds more than ${MAX_RESULTS.toLocaleString('en-US')} test results`);
  }

  refuseBeyondFailures(held: number): void {
    if (this.failures + held <= MAX_FAILURES) return;
    throw new Refusal(`it holds more than ${MAX_FAILURES.toLocaleString('en-US')} failures`);
  }

  /** A few labels recur on all of a suite's specs. */
  private cleanLabel(printed: string): string {
    const clean = this.labels.get(printed) ?? cleanName(printed);
    if (clean === printed && this.labels.size < MAX_KNOWN_LABELS) this.labels.set(clean, clean);
    return clean;
  }

  /** A suite's tests come together, and share one copy of its name. */
  private cleanSuite(printed: string | null): string | null {
    if (printed !== this.lastSuite.printed) this.lastSuite = { printed, clean: cleanName(printed ?? '') || null };
    return this.lastSuite.clean;
  }
}

/** White space is collapsed because pastes and wrapped names lose theirs. */
export function cleanName(name: string): string {
  return detach(clip(maskTokens(withoutControls(plainText(name).replace(/\s{2,}|[^\S ]/g, ' ')).trim()), MAX_NAME));
}

function cleanLocation(location: string | null): string | null {
  return location === null ? null : cleanName(relativeLocation(location));
}

function cleanFailure(failure: Failure, isDetailed: boolean): Failure {
  return {
    ...failure,
    message: cleanMessage(failure.message, isDetailed ? MAX_MESSAGE : BRIEF_MESSAGE),
    location: cleanLocation(failure.location),
    declaredAt: cleanLocation(failure.declaredAt),
    innerLocation: cleanLocation(failure.innerLocation),
    attempts: Number.isInteger(failure.attempts) && failure.attempts <= MAX_COUNT ? failure.attempts : 1,
    node: failure.node && cleanName(failure.node),
    namespace: failure.namespace && cleanName(failure.namespace),
    steps: isDetailed ? failure.steps.map(({ text, at }) => ({ text: storable(text, MAX_STEP), at })) : [],
  };
}

import { clip, detach, maskTokens, plainText, storable, withoutControls } from './clean-text.js';
import { surerOf } from './job/diagnosis.js';
import { MAX_DETAILED_FAILURES, MAX_MESSAGE, MAX_NAME, MAX_RESULTS, Refusal } from './limits.js';
import { relativeLocation } from './location.js';
import { cleanMessage } from './message.js';
import type { Diagnosis, Failure, Outcome, Totals } from './outcome.js';

const MAX_LABELS = 30;
const MAX_STEP = 200;
const BRIEF_MESSAGE = 200;

/** Where the readers of one file put what they find. All text is cleaned and bounded on the way in. */
export class Findings {
  readonly outcomes: Outcome[] = [];
  readonly totals: Totals[] = [];
  readonly warnings = new Set<string>();
  diagnosis: Diagnosis | null = null;
  hasTestOutput = false;
  private failures = 0;
  private lastSuite: { printed: string | null; clean: string | null } = { printed: null, clean: null };

  add(outcome: Outcome): void {
    this.hasTestOutput = true;
    this.refuseBeyondLimit(1);
    const name = cleanName(outcome.name);
    if (name === '') return;
    const clean = { ...outcome, name, suite: this.cleanSuite(outcome.suite) };
    if (outcome.labels) clean.labels = outcome.labels.slice(0, MAX_LABELS).map(cleanName);
    if (outcome.failure) clean.failure = cleanFailure(outcome.failure, ++this.failures <= MAX_DETAILED_FAILURES);
    if (clean.failure && /\s\s|[^\S ]|^\s|\s$/.test(outcome.name)) clean.failure.respaced = true;
    this.outcomes.push(clean);
  }

  addTotals(totals: Totals): void {
    this.hasTestOutput = true;
    this.refuseBeyondLimit(1);
    this.totals.push({ ...totals, id: cleanName(totals.id) });
  }

  addDiagnosis(diagnosis: Diagnosis): void {
    this.diagnosis = surerOf(this.diagnosis, diagnosis);
  }

  /** For a reader that holds results back, such as Go's until their package is named. */
  refuseBeyondLimit(held: number): void {
    if (this.outcomes.length + this.totals.length + held <= MAX_RESULTS) return;
    throw new Refusal(`it holds more than ${MAX_RESULTS.toLocaleString('en-US')} test results`);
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
    node: failure.node && cleanName(failure.node),
    namespace: failure.namespace && cleanName(failure.namespace),
    steps: isDetailed ? failure.steps.map(({ text, at }) => ({ text: storable(text, MAX_STEP), at })) : [],
  };
}

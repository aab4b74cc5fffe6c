import type { FailureInput } from '../model/flake.js';
import type { Pattern, Rule } from '../model/rule.js';
import { type Fingerprint, jobFingerprint, sharedFingerprint, testFingerprint } from './fingerprint.js';
import { readSymptom } from './symptom.js';

/** What rules can ask of a run. */
export type RunScope = { job: string | null; pulls: readonly { number: number }[]; rules: readonly Rule[] };

function applies(rule: Rule, failure: FailureInput, { job, pulls }: RunScope): boolean {
  const matches = (pattern: Pattern | undefined, text: string | null): boolean =>
    !pattern || (text !== null && pattern.test(text));
  return (
    matches(rule.name, failure.name) &&
    matches(rule.message, failure.message) &&
    matches(rule.location, failure.location) &&
    matches(rule.job, job) &&
    (rule.pr === undefined || pulls.some(({ number }) => number === rule.pr))
  );
}

/** Equal for rules that do the same, wherever they stand in the list. */
export function describeRule(rule: Rule): string {
  const outcome = rule.action === 'issue' ? rule.issue : rule.action;
  // Stored fingerprints hold this text, so a rule without a location has no place for one.
  const location = rule.location ? [rule.location.source] : [];
  return JSON.stringify([rule.name?.source, rule.message?.source, rule.job?.source, rule.pr, outcome, ...location]);
}

function corrected(fingerprint: Fingerprint, rule: Rule | undefined): Fingerprint | null {
  if (!rule) return fingerprint;
  if (rule.action === 'ignore') return null;
  if (rule.action === 'issue')
    return { ...sharedFingerprint(fingerprint.kind, `issue #${rule.issue}`), issue: rule.issue };
  const apart = (key: string | null): string | null => key && `${key} ${describeRule(rule)}`;
  return { ...fingerprint, test: apart(fingerprint.test), cause: apart(fingerprint.cause) };
}

/** Null when a rule ignores the failure. It never depends on what else failed in the run. */
export function fingerprintOf(failure: FailureInput, scope: RunScope): Fingerprint | null {
  const { name, message, location } = failure;
  const fingerprint =
    name === null
      ? jobFingerprint(message, scope.job)
      : testFingerprint({ ...failure, name }, readSymptom(message, location));
  return corrected(
    fingerprint,
    scope.rules.find((rule) => applies(rule, failure, scope)),
  );
}

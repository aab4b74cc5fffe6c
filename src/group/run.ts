import type { Pattern, Rule } from '../model/rule.js';
import { type Fingerprint, jobFingerprint, sharedFingerprint, testFingerprint } from './fingerprint.js';
import { type Casualty, massFingerprints, type RunFailure } from './mass-failure.js';
import { readSymptom } from './symptom.js';

export type { RunFailure } from './mass-failure.js';

/** What rules can ask of a run. */
export type RunScope = { job: string | null; pulls: readonly { number: number }[]; rules: readonly Rule[] };

function applies(rule: Rule, failure: RunFailure, { job, pulls }: RunScope): boolean {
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

/** The fingerprints of all the failures of one run, in their order. Null where a rule ignores the failure. */
export function fingerprintRun(failures: readonly RunFailure[], scope: RunScope): (Fingerprint | null)[] {
  const read = failures.map((failure): Casualty => {
    const { name, message, location } = failure;
    const symptom = readSymptom(name === null ? '' : message, location);
    const fingerprint =
      name === null ? jobFingerprint(message, scope.job) : testFingerprint({ ...failure, name }, symptom);
    return { failure, symptom, fingerprint };
  });
  // A test that passed on a retry was not felled by an outage.
  const mass = massFingerprints(read.filter(({ failure }) => failure.name !== null && failure.status !== 'flaked'));
  return read.map((casualty) => {
    const rule = scope.rules.find((each) => applies(each, casualty.failure, scope));
    return corrected(mass.get(casualty) ?? casualty.fingerprint, rule);
  });
}

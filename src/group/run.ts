import type { FailureInput } from '../model/flake.js';
import type { Rule } from '../model/rule.js';
import { applies } from '../model/rule.js';
import { type Fingerprint, jobFingerprint, sharedFingerprint, testFingerprint } from './fingerprint.js';
import { readSymptom } from './symptom.js';

/** What rules can ask of a run. */
export type RunScope = { job: string | null; pulls: readonly { number: number }[]; rules: readonly Rule[] };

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
  const rule = scope.rules.find((each) => applies(each, failure, scope));
  const byRule = corrected(fingerprint, rule);
  if (!byRule || rule?.action !== 'apart') return byRule;
  // What a rule sets apart may still hold two causes, which a collaborator can split.
  const split = scope.rules.find((each) => each.action === 'split' && applies(each, failure, scope));
  return corrected(byRule, split);
}

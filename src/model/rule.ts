import type { FailureInput } from './flake.js';
import type { Instant } from './time.js';

/** A regular expression. `source` is JavaScript's spelling of it, and stands in stored fingerprints. */
export type Pattern = { source: string; test: (text: string) => boolean };

/** A rule applies to a failure that meets every condition that it has. */
export type Conditions = {
  name?: Pattern | undefined;
  message?: Pattern | undefined;
  location?: Pattern | undefined;
  job?: Pattern | undefined;
  pr?: number | undefined;
};

/** A maintainer's correction of the grouping. */
export type Rule = Conditions &
  (
    | { action: 'ignore' }
    /** Matching failures never share a flake with others. */
    | { action: 'apart' }
    /** The same for one test, by `/flakehound split`. The flake and its issue stay with the other tests. */
    | { action: 'split' }
    /** Matching failures form one flake, which this issue covers: a number in the repo's own tracker, or else a URL. */
    | { action: 'issue'; issue: number | string }
  );

export function applies(
  rule: Conditions,
  failure: Pick<FailureInput, 'name' | 'message' | 'location'>,
  { job, pulls }: { job: string | null; pulls: readonly { number: number }[] },
): boolean {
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

/** A rule with `quarantine: true`, and when a sync first had it. */
export type DatedRule = Conditions & { since: Instant | null };

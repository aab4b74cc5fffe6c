import { storable } from '../extract/clean-text.js';
import { mergeResults } from '../extract/index.js';
import { inZoneOfRun } from '../extract/zone.js';
import { abridgeRepeats } from '../group/abridge.js';
import { classOfRun } from '../judge/run-class.js';
import type { Extraction, JobErrorKind } from '../model/results.js';
import type { Rule } from '../model/rule.js';
import type { RunFacts, RunFailure, RunRecord, RunResult } from '../model/run.js';
import { isSuiteNode } from '../model/test.js';
import { DAY, type Instant } from '../model/time.js';

/** A log may claim any number, and the column is an `integer`. */
const MAX_COUNT = 2 ** 31 - 1;
/** The tests of the others count as not executed. */
const MAX_FAILURES = 5000;
const MAX_WARNINGS = 10;
const MAX_WARNING_LENGTH = 300;

/** These say nothing about any test, so their logs are not even read. */
export const isVoid = (result: RunResult | null): boolean => result === 'aborted' || result === 'conflict';

export const NOTHING_EXTRACTED: Extraction = mergeResults([]);

function failuresOf({ failures, jobError }: Extraction): RunFailure[] {
  const ofTests = failures.map(
    ({ name, suite, status, location, message, ...details }): RunFailure => ({
      name,
      suite,
      status,
      location,
      message,
      details,
    }),
  );
  if (!jobError) return ofTests;
  const { message } = jobError;
  return [...ofTests, { name: null, suite: null, status: 'failed', location: null, message, details: null }];
}

/** These ended the run whatever its unread files hold. Any other error may be the echo of a test that failed there. */
const SURE_ERRORS: JobErrorKind[] = ['pod', 'timeout'];

/** A run that is dated further ahead than any clock is wrong tells no time. */
export const plausible = (time: Instant | null, now: Instant): Instant | null =>
  time !== null && time <= now + DAY ? time : null;

/** `estimate` stands in for the times of a run whose files give none. */
type Circumstances = Pick<RunRecord, 'source' | 'unsampled' | 'fileCount'> & {
  rules: Rule[];
  estimate: Instant;
  now: Instant;
};

function evidenceOf(extraction: Extraction, startedAt: Instant | null, finishedAt: Instant | null): Extraction {
  const { jobError, warnings } = extraction;
  const failures = extraction.failures.slice(0, MAX_FAILURES);
  const isCut = failures.length < extraction.failures.length;
  const incomplete = extraction.incomplete || extraction.lacksResults || isCut;
  // Beside a failed test, an error is given only if it is the job's own.
  const isSure = jobError && (SURE_ERRORS.includes(jobError.kind) || extraction.counts.failed > 0);
  return {
    ...extraction,
    incomplete,
    warnings: isCut ? [`only its first ${MAX_FAILURES} failures are kept`, ...warnings] : warnings,
    failures: startedAt && finishedAt ? inZoneOfRun(failures, { startedAt, finishedAt }) : failures,
    jobError: isSure || !incomplete ? jobError : null,
  };
}

export function recordOf(facts: RunFacts, extraction: Extraction, circumstances: Circumstances): RunRecord {
  const { rules, estimate, now, ...stored } = circumstances;
  const { job, pulls } = facts;
  // Only Prow's own merge counts, and no test runs after that fails.
  const conflicted = extraction.jobError?.kind === 'merge-conflict' && extraction.counts.passed === 0;
  const result = conflicted ? 'conflict' : (facts.result ?? 'error');
  const [start, end] = [plausible(facts.startedAt, now), plausible(facts.finishedAt, now)];
  const evidence = isVoid(result) ? NOTHING_EXTRACTED : evidenceOf(extraction, start, end);
  const startedAt = start ?? end ?? estimate;
  return {
    ...facts,
    ...stored,
    result,
    class: facts.isEcho ? 'echo' : classOfRun(result, evidence),
    startedAt,
    finishedAt: Math.max(end ?? startedAt, startedAt),
    counts: evidence.counts,
    unnamedPasses: unnamedPassesOf(evidence),
    warnings: evidence.warnings.slice(0, MAX_WARNINGS).map((warning) => storable(warning, MAX_WARNING_LENGTH)),
    executed: [...evidence.passed, ...evidence.failures],
    skipped: evidence.skipped,
    incomplete: evidence.incomplete,
    failures: abridgeRepeats(failuresOf(evidence), { job, pulls, rules }),
  };
}

function unnamedPassesOf({ passed, counts, hasTestOutput }: Extraction): number {
  // Plain `go test` prints only "ok" for a package. A job that ran no tests at all passed none.
  if (hasTestOutput && Object.values(counts).every((count) => count === 0)) return 1;
  const named = passed.filter(({ name }) => !isSuiteNode(name)).length;
  return Math.min(Math.max(counts.passed - named, 0), MAX_COUNT);
}

import { storable } from '../extract/clean-text.js';
import { abridgeRepeats } from '../group/abridge.js';
import type { Extraction } from '../model/results.js';
import type { Rule } from '../model/rule.js';
import type { RunFacts, RunFailure, RunRecord, RunResult } from '../model/run.js';
import { isSuiteNode } from '../model/test.js';
import type { Instant } from '../model/time.js';

/** A log may claim any number, and the column is an `integer`. */
const MAX_COUNT = 2 ** 31 - 1;
const MAX_WARNINGS = 10;
const MAX_WARNING_LENGTH = 300;

/** These say nothing about any test, so their logs are not even read. */
export const isVoid = (result: RunResult | null): boolean => result === 'aborted' || result === 'conflict';

export const NOTHING_EXTRACTED: Extraction = {
  failures: [],
  nameless: [],
  passed: [],
  skipped: [],
  cutOff: [],
  counts: { passed: 0, failed: 0, flaked: 0, skipped: 0 },
  hasTestOutput: false,
  incomplete: false,
  jobError: null,
  failedStep: null,
  warnings: [],
};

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

/** `heardAt` stands in for the times of a run whose files give none. */
type Circumstances = { source: string; rules: Rule[]; heardAt: Instant; unsampled: boolean };

export function recordOf(facts: RunFacts, extraction: Extraction, circumstances: Circumstances): RunRecord {
  const { source, rules, heardAt, unsampled } = circumstances;
  const { job, pulls } = facts;
  // Only Prow's own merge counts, and no test runs after that fails.
  const conflicted = extraction.jobError?.kind === 'merge-conflict' && extraction.counts.passed === 0;
  const result = conflicted ? 'conflict' : (facts.result ?? 'error');
  const evidence = isVoid(result) ? NOTHING_EXTRACTED : extraction;
  const startedAt = facts.startedAt ?? facts.finishedAt ?? heardAt;
  return {
    ...facts,
    source,
    result,
    startedAt,
    finishedAt: Math.max(facts.finishedAt ?? startedAt, startedAt),
    counts: evidence.counts,
    unnamedPasses: unnamedPassesOf(evidence),
    warnings: evidence.warnings.slice(0, MAX_WARNINGS).map((warning) => storable(warning, MAX_WARNING_LENGTH)),
    executed: [...evidence.passed, ...evidence.failures],
    skipped: evidence.skipped,
    incomplete: evidence.incomplete,
    unsampled,
    failures: abridgeRepeats(failuresOf(evidence), { job, pulls, rules }),
  };
}

function unnamedPassesOf({ passed, counts, hasTestOutput }: Extraction): number {
  // Plain `go test` prints only "ok" for a package. A job that ran no tests at all passed none.
  if (hasTestOutput && Object.values(counts).every((count) => count === 0)) return 1;
  const named = passed.filter(({ name }) => !isSuiteNode(name)).length;
  return Math.min(Math.max(counts.passed - named, 0), MAX_COUNT);
}

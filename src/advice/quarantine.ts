import { skipPattern } from '../issues/spec-pattern.js';
import type { IssueLink } from '../model/issue.js';
import type { Judgement } from '../model/judgement.js';
import { sourceUrl } from '../model/links.js';
import type { FailureDetails } from '../model/results.js';
import type { RunRef } from '../model/run.js';
import { isSuiteNode } from '../model/test.js';

/** `unsupported`: it has never passed on the job. `broken`: it did, and now always fails, on that platform alone. */
export const QUARANTINE_REASONS = ['unsupported', 'broken', 'flaky'] as const;
export type QuarantineReason = (typeof QUARANTINE_REASONS)[number];

/** One spec on one job. */
export type QuarantineItem = {
  /** Unique in a list. */
  id: string;
  job: string;
  name: string;
  suite: string | null;
  reason: QuarantineReason;
  /** Whether the trouble is particular to this job or its platform. */
  confined: boolean;
  /** `path:line` of its `It`. */
  declaredAt: string | null;
  sourceUrl: string | null;
  /** Of its flake on this job, in the verdict's window. Both fall to 0 once it has been skipped for that long. */
  failures: number;
  executions: number;
  lastFailure: RunRef;
  flakeId: string;
  issue: IssueLink | null;
};

export type Quarantine = {
  repo: string;
  job: string | null;
  /** By job, then worst first. */
  items: QuarantineItem[];
  /** For Ginkgo's `--skip`. With no `job`, it leaves out confined items: they must keep running elsewhere. */
  skip: string;
};

/** As long as a flake that no longer runs keeps its verdict. */
export const QUARANTINE_DAYS = 30;
/** A cause that fails more specs of one run is an outage, and skipping its victims would only hide it. */
export const MAX_SPECS_AT_ONCE = 3;

/** How one flake has failed one spec on one job. */
export type SpecRecord = {
  flakeId: string;
  testId: number;
  job: string;
  name: string;
  suite: string | null;
  framework: FailureDetails['framework'] | null;
  declaredAt: string | null;
  /** The runs in which the flake failed it and at most `MAX_SPECS_AT_ONCE` specs in all. */
  loneRuns: number[];
  lastRunId: number;
  /** For a breakage: it has not passed on the job since that run. */
  stillFailing: boolean;
};

/** What matters here of a flake's judgement. `provenRuns` are the runs of its proven occurrences. */
export type Finding = Pick<
  Judgement,
  'verdict' | 'breakage' | 'confinedTo' | 'byJob' | 'independentFailures' | 'onlyInPull'
> & { provenRuns: number[] };

export type QuarantineEvidence = {
  repo: string;
  job: string | null;
  minFailures: number;
  records: SpecRecord[];
  runs: Map<number, RunRef>;
  judgements: Map<string, Finding>;
  issues: Map<string, IssueLink>;
};

/** Most failures of a mass failure keep no details; a sentence for a name then tells a spec from a Go test. */
function isSpec({ name, framework }: SpecRecord): boolean {
  return !isSuiteNode(name) && (framework === 'ginkgo' || (framework !== 'go' && /\s/.test(name)));
}

function reasonFor(record: SpecRecord, judgement: Finding, minFailures: number): QuarantineReason | null {
  const { breakage, provenRuns } = judgement;
  if (judgement.verdict === 'broken' && breakage?.jobs.includes(record.job)) {
    if (!record.stillFailing) return null;
    if (breakage.unsupported) return 'unsupported';
    // A regression on every platform wants a fix. Skipping its spec would let more of it merge.
    return judgement.confinedTo?.jobs.includes(record.job) ? 'broken' : null;
  }
  const proven = provenRuns.some((id) => record.loneRuns.includes(id));
  return proven && judgement.independentFailures >= minFailures ? 'flaky' : null;
}

function worstFirst(a: QuarantineItem, b: QuarantineItem): number {
  if (a.job !== b.job) return a.job < b.job ? -1 : 1;
  const byReason = QUARANTINE_REASONS.indexOf(a.reason) - QUARANTINE_REASONS.indexOf(b.reason);
  return byReason || b.failures - a.failures || (a.name < b.name ? -1 : 1);
}

function itemsOf({ repo, minFailures, records, runs, judgements, issues }: QuarantineEvidence): QuarantineItem[] {
  return records.filter(isSpec).flatMap((record) => {
    const { name, suite, declaredAt, flakeId } = record;
    const [judgement, lastFailure] = [judgements.get(flakeId), runs.get(record.lastRunId)];
    if (!judgement || !lastFailure || judgement.onlyInPull !== null) return [];
    const reason = reasonFor(record, judgement, minFailures);
    if (!reason) return [];
    const { failures = 0, executions = 0 } = judgement.byJob.find(({ job }) => job === record.job) ?? {};
    return {
      id: `${record.job}:${record.testId}`,
      job: record.job,
      name,
      suite,
      reason,
      confined: reason !== 'flaky' || judgement.confinedTo !== null,
      declaredAt,
      sourceUrl: declaredAt && lastFailure.base && sourceUrl(repo, lastFailure.base, declaredAt),
      failures,
      executions,
      lastFailure,
      flakeId,
      issue: issues.get(flakeId) ?? null,
    };
  });
}

export function buildQuarantine(evidence: QuarantineEvidence): Quarantine {
  const { repo, job } = evidence;
  // A spec with two flakes is listed once, for the worse.
  const worst = new Map<string, QuarantineItem>();
  for (const item of itemsOf(evidence).sort(worstFirst)) if (!worst.has(item.id)) worst.set(item.id, item);
  const items = [...worst.values()];
  return { repo, job, items, skip: skipPattern(items.filter(({ confined }) => job !== null || !confined)) };
}

import { skipPattern } from '../issues/spec-pattern.js';
import type { IssueLink } from '../model/issue.js';
import type { Judgement } from '../model/judgement.js';
import { sourceUrl } from '../model/links.js';
import type { FailureDetails } from '../model/results.js';
import type { RunRef } from '../model/run.js';
import { isSuiteNode } from '../model/test.js';
import type { Instant } from '../model/time.js';
import { hasGoneQuiet, passesAfterLastFailure } from './quiet.js';
import type { Skip, SkippedSpec } from './skips.js';

/** `unsupported`: it has never passed on the job. `broken`: it did, and now always fails, on that platform alone. */
export const QUARANTINE_REASONS = ['unsupported', 'broken', 'flaky'] as const;
export type QuarantineReason = (typeof QUARANTINE_REASONS)[number];

export const QUARANTINE_WHY: Record<QuarantineReason, string> = {
  unsupported: 'never passed on this job',
  broken: 'broken on this platform alone',
  flaky: 'flaky',
};

/** One spec on one job. */
export type QuarantineItem = {
  /** Unique in a list. */
  id: string;
  job: string;
  name: string;
  suite: string | null;
  /** With no `suite`: the other known specs whose text ends in its name, which the pattern spares. */
  lookalikes?: string[];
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

/** Why a spec that fails is not worth skipping. */
export const OMISSIONS = {
  regression: 'It is a regression, which wants a fix. Skipping it would let more of it merge.',
  fixed: 'It has not failed on code with its fix, and has to run to show that the fix holds.',
  quiet: 'It has stopped failing.',
  'passes-on-retry': 'It always passes on its retry, so it blocks no one.',
  unproven: 'Nothing shows that it flakes on this job.',
  outage: 'It fails many specs at once, and skipping its victims would only hide it.',
  'not-a-spec': 'It is no Ginkgo spec, so --skip cannot skip it.',
  'other-branch': 'It fails only on other branches.',
} as const;
export type Omission = keyof typeof OMISSIONS;

export type LeftOut = {
  name: string;
  reason: Omission;
  why: string;
  jobs: string[];
  flakeId: string;
  issue: IssueLink | null;
};

export type Quarantine = {
  repo: string;
  /** Null when no run names one. */
  branch: string | null;
  job: string | null;
  /** False when no run of the job or repo is known. A new job may ask before its first run has ended. */
  hasRuns: boolean;
  /** By job, then worst first. */
  items: QuarantineItem[];
  leftOut: LeftOut[];
  skipped: SkippedSpec[];
  /** For Ginkgo's `--skip`. With no `job`, it leaves out confined items: they must keep running elsewhere. */
  skip: string;
  /** The repo's `ginkgo_command`, if it has one. */
  ginkgoCommand: string | null;
};

/** As long as a flake that no longer runs keeps its verdict. */
export const QUARANTINE_DAYS = 30;
/** A cause that fails more specs of one run is an outage, and skipping its victims would only hide it. */
export const MAX_SPECS_AT_ONCE = 3;

/** How one flake has failed one spec on one job and branch. */
export type SpecRecord = {
  flakeId: string;
  /** Null for the victims of an outage, which share one record under the flake's title. */
  testId: number | null;
  job: string;
  branch: string | null;
  name: string;
  suite: string | null;
  framework: FailureDetails['framework'] | null;
  declaredAt: string | null;
  /** The runs in which the flake failed it and at most `MAX_SPECS_AT_ONCE` specs in all. */
  loneRuns: number[];
  /** Those of them in which no retry saved it. */
  redRuns: number[];
  lastRunId: number;
  /** For a breakage: it has not passed on the job since that run. */
  stillFailing: boolean;
  /** For a breakage: since it began, the spec has passed on the same branch, in a job that it spares. */
  passesNearby: boolean;
};

/** What matters here of a flake's judgement, with the runs of its proven and of its blamed occurrences. */
export type Finding = Pick<
  Judgement,
  | 'verdict'
  | 'lastSeen'
  | 'breakage'
  | 'confinedTo'
  | 'byJob'
  | 'byBranch'
  | 'byDay'
  | 'independentFailures'
  | 'onlyInPull'
> & { provenRuns: number[]; blamedRuns: number[] };

export type QuarantineEvidence = Pick<Quarantine, 'repo' | 'branch' | 'job' | 'hasRuns' | 'ginkgoCommand'> & {
  /** Runs that name no branch are taken for runs of this one. */
  mainBranch: string | null;
  now: Instant;
  minFailures: number;
  records: SpecRecord[];
  skips: Skip[];
  /** The known tests whose name ends in that of a record with no suite. */
  longerNames?: string[];
  runs: Map<number, RunRef>;
  judgements: Map<string, Finding>;
  issues: Map<string, IssueLink>;
};

/** The branch that a list is for unless one is named. `branches` are busiest first. */
export function mainBranchOf(branches: string[]): string | null {
  return branches.find((branch) => branch === 'main' || branch === 'master') ?? branches[0] ?? null;
}

/** Most failures of a mass failure keep no details; a sentence for a name then tells a spec from a Go test. */
function isSpec({ name, framework }: SpecRecord): boolean {
  return !isSuiteNode(name) && (framework === 'ginkgo' || (framework !== 'go' && /\s/.test(name)));
}

/** Passing on another branch shows a regression of this one. Only passing on the same branch points at a platform. */
function ruleOnBreakage(record: SpecRecord, { breakage, confinedTo, byBranch }: Finding): QuarantineReason | Omission {
  if (!record.stillFailing) return 'quiet';
  const passesAnywhere = byBranch.some(({ failures, executions }) => executions > failures);
  if (breakage?.unsupported) return record.passesNearby || !passesAnywhere ? 'unsupported' : 'regression';
  return record.passesNearby && confinedTo?.jobs.includes(record.job) ? 'broken' : 'regression';
}

function awaitsProofOfFix(issue: IssueLink | undefined, branch: string | null): boolean {
  return Boolean(issue?.fix) && issue?.recurredAt === null && !issue.needsBackport.some((each) => each === branch);
}

function ruleOn(record: SpecRecord, judgement: Finding, evidence: QuarantineEvidence): QuarantineReason | Omission {
  const { branch, mainBranch, now, issues } = evidence;
  const { verdict, breakage, provenRuns, blamedRuns } = judgement;
  const breaksHere =
    verdict === 'broken' && breakage?.jobs.includes(record.job) && breakage.firstBad.branch === record.branch;
  const ofBreakage = breaksHere ? ruleOnBreakage(record, judgement) : null;
  if ((record.branch ?? mainBranch) !== branch) return ofBreakage === 'regression' ? ofBreakage : 'other-branch';
  if (record.testId === null) return 'outage';
  if (!isSpec(record)) return 'not-a-spec';
  if (awaitsProofOfFix(issues.get(record.flakeId), branch)) return 'fixed';
  if (ofBreakage) return ofBreakage;
  if (!provenRuns.some((id) => record.loneRuns.includes(id))) return 'unproven';
  if (record.redRuns.every((id) => blamedRuns.includes(id))) return 'passes-on-retry';
  return hasGoneQuiet(judgement, passesAfterLastFailure(judgement), now) ? 'quiet' : 'flaky';
}

const isOmission = (ruling: QuarantineReason | Omission): ruling is Omission => ruling in OMISSIONS;

function worstFirst(a: QuarantineItem, b: QuarantineItem): number {
  if (a.job !== b.job) return a.job < b.job ? -1 : 1;
  const byReason = QUARANTINE_REASONS.indexOf(a.reason) - QUARANTINE_REASONS.indexOf(b.reason);
  return byReason || b.failures - a.failures || (a.name < b.name ? -1 : 1);
}

function itemOf(
  record: SpecRecord,
  reason: QuarantineReason,
  judgement: Finding,
  evidence: QuarantineEvidence,
): QuarantineItem[] {
  const { job, name, suite, declaredAt, flakeId } = record;
  const lastFailure = evidence.runs.get(record.lastRunId);
  if (!lastFailure) return [];
  const { failures = 0, executions = 0 } = judgement.byJob.find((each) => each.job === job) ?? {};
  return [
    {
      ...{
        id: `${job}:${record.testId}`,
        job,
        name,
        suite,
        reason,
        declaredAt,
        failures,
        executions,
        lastFailure,
        flakeId,
      },
      confined: reason !== 'flaky' || judgement.confinedTo !== null,
      sourceUrl: declaredAt && lastFailure.base && sourceUrl(evidence.repo, lastFailure.base, declaredAt),
      issue: evidence.issues.get(flakeId) ?? null,
    },
  ];
}

/** One entry a spec, for the weightiest reason, and none for a spec that is listed. */
function leftOutOf(
  omitted: [SpecRecord, Omission][],
  items: QuarantineItem[],
  issues: Map<string, IssueLink>,
): LeftOut[] {
  const order = Object.keys(OMISSIONS);
  const listed = new Set(items.map(({ name }) => name));
  const byName = new Map<string, LeftOut>();
  omitted.sort(([a, x], [b, y]) => order.indexOf(x) - order.indexOf(y) || (a.name + a.job < b.name + b.job ? -1 : 1));
  for (const [{ name, job, flakeId }, reason] of omitted.filter(([record]) => !listed.has(record.name))) {
    const entry = byName.get(name) ?? {
      name,
      reason,
      why: OMISSIONS[reason],
      jobs: [],
      flakeId,
      issue: issues.get(flakeId) ?? null,
    };
    if (entry.reason === reason && !entry.jobs.includes(job)) entry.jobs.push(job);
    byName.set(name, entry);
  }
  return [...byName.values()];
}

export function buildQuarantine(evidence: QuarantineEvidence): Quarantine {
  const { repo, branch, job, hasRuns, records, judgements, minFailures, issues } = evidence;
  const all: QuarantineItem[] = [];
  const omitted: [SpecRecord, Omission][] = [];
  for (const record of records) {
    const judgement = judgements.get(record.flakeId);
    if (!judgement || judgement.onlyInPull !== null) continue;
    if (judgement.verdict === 'flaky' && judgement.independentFailures < minFailures) continue;
    const ruling = ruleOn(record, judgement, evidence);
    if (isOmission(ruling)) omitted.push([record, ruling]);
    else all.push(...itemOf(record, ruling, judgement, evidence));
  }
  // A spec with two flakes is listed once, for the worse. One that has also regressed must keep running.
  const regressed = new Set(
    omitted
      .filter(([, why]) => why === 'regression')
      .map(([r]) => `${r.job}:${r.testId}:${r.branch ?? evidence.mainBranch}`),
  );
  const worst = new Map<string, QuarantineItem>();
  for (const item of all.sort(worstFirst))
    if (!worst.has(item.id) && !regressed.has(`${item.id}:${branch}`)) worst.set(item.id, item);
  const items = [...worst.values()].map((item) => {
    const lookalikes =
      evidence.longerNames?.filter((text) => item.suite === null && text.endsWith(` ${item.name}`)) ?? [];
    return lookalikes.length > 0 ? { ...item, lookalikes } : item;
  });
  const skip = skipPattern(items.filter(({ confined }) => job !== null || !confined));
  const skipped = evidence.skips.map((each) => ({ ...each, issue: issues.get(each.flakeId ?? '') ?? null }));
  const leftOut = leftOutOf(omitted, items, issues);
  return { repo, branch, job, hasRuns, items, leftOut, skipped, skip, ginkgoCommand: evidence.ginkgoCommand };
}

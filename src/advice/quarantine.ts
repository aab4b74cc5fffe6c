import type { RepoConfig } from '../config/config.js';
import { isSpec } from '../issues/quarantine.js';
import { skipPattern } from '../issues/spec-pattern.js';
import { compareText } from '../judge/execution.js';
import { isReal } from '../judge/impact.js';
import { hasGoneQuiet } from '../judge/progress.js';
import { firstOfEach, groupBy } from '../model/group-by.js';
import type { IssueLink } from '../model/issue.js';
import type { Breakage, Judgement } from '../model/judgement.js';
import { breakagesOn } from '../model/judgement.js';
import { sourceUrl } from '../model/links.js';
import type { FailureDetails } from '../model/results.js';
import type { RunRef } from '../model/run.js';
import type { TestRef } from '../model/test.js';
import type { Instant } from '../model/time.js';
import type { Approvals, ApprovedFlake, Asker, QuarantinedSpec } from './skip-list.js';
import { quarantinedSpecs } from './skip-list.js';
import type { Skip, SkippedSpec } from './skips.js';

/** `unsupported`: it has never passed on the job. `broken`: it always fails, on that platform alone. */
export const QUARANTINE_REASONS = ['unsupported', 'broken', 'flaky'] as const;
export type QuarantineReason = (typeof QUARANTINE_REASONS)[number];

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
  /** What its flake has cost in that window, on all jobs. */
  prsBlocked: number;
  minutesLost: number;
  /** Whether a person has approved skipping it. */
  approved: boolean;
  lastFailure: RunRef;
  flakeId: string;
  issue: IssueLink | null;
};

/** Why a spec that fails is not worth skipping. */
export const OMISSIONS = {
  regression: 'It is a regression, which wants a fix. Skipping it would let more of it merge.',
  'start-unknown': 'It has failed for as long as the record goes back, so it may be a regression.',
  fixed: 'It has not failed on code with its fix, and has to run to show that the fix holds.',
  quiet: 'It has stopped failing.',
  'passes-on-retry': 'It always passes on its retry, so it blocks no one.',
  'too-few': 'It has failed fewer unrelated changes than min_failures asks for.',
  unmerged: 'It has only run in PRs that have not merged.',
  unproven: 'Nothing shows that it flakes where it failed.',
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
  pull: number | null;
  /** False when no run of the job or repo is known. A new job may ask before its first run has ended. */
  hasRuns: boolean;
  /** The candidates, approved or not: by job, then worst first. */
  items: QuarantineItem[];
  quarantined: QuarantinedSpec[];
  /** The label that approves. */
  label: string;
  leftOut: LeftOut[];
  skipped: SkippedSpec[];
  /** For Ginkgo's `--skip`. It matches those of `quarantined` that this run skips. */
  skip: string;
  /** The repo's `ginkgo_command`, if it has one. */
  commands: RepoConfig['ginkgo_command'];
};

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
  /** Of the runs in which the flake failed it and at most `MAX_SPECS_AT_ONCE` specs in all: one is proven. */
  isProven: boolean;
  /** One of them is red, and not by its PR's own fault. */
  hasTurnedRed: boolean;
  /** How often the flake has failed it, on any job. */
  failures: number;
  lastRunId: number;
  /** For a breakage: it has not passed on the job since that run. */
  stillFailing: boolean;
};

export type QuarantinedFlake = ApprovedFlake & Pick<Judgement, 'byJob'>;

export type QuarantineEvidence = Pick<Quarantine, 'repo' | 'hasRuns' | 'commands' | 'label'> &
  Asker & {
    approvals: Approvals;
    now: Instant;
    minFailures: number;
    records: SpecRecord[];
    skips: Skip[];
    /** The known tests whose name ends in that of a record with no suite. */
    longerNames?: string[];
    runs: Map<number, RunRef>;
    flakes: ReadonlyMap<string, QuarantinedFlake>;
  };

/** Passing on another branch shows a regression of this one. Only passing on the same branch points at a platform. */
function ruleOnBreakage(record: SpecRecord, breakage: Breakage, flake: QuarantinedFlake): QuarantineReason | Omission {
  const { unsupported, passesNearby, lastGood } = breakage;
  if (!record.stillFailing) return 'quiet';
  const passesAnywhere = flake.byJob.some(({ failures, executions }) => executions > failures);
  if (unsupported && (passesNearby || !passesAnywhere)) return 'unsupported';
  if (passesNearby && flake.confinedTo?.jobs.includes(record.job)) return 'broken';
  return lastGood || (passesAnywhere && !passesNearby) ? 'regression' : 'start-unknown';
}

function awaitsProofOfFix(issue: IssueLink | null, branch: string | null): boolean {
  return Boolean(issue?.fix) && issue?.recurredAt === null && !issue.needsBackport.some((each) => each === branch);
}

function ruleOn(record: SpecRecord, evidence: QuarantineEvidence): QuarantineReason | Omission {
  const { branch, mainBranch, now, minFailures } = evidence;
  const flake = evidence.flakes.get(record.flakeId);
  const breakage = flake && breakagesOn(flake, record).find(({ isOngoing }) => isOngoing);
  const ofBreakage = flake?.verdict === 'broken' && breakage ? ruleOnBreakage(record, breakage, flake) : null;
  if ((record.branch ?? mainBranch) !== branch) return ofBreakage === 'regression' ? ofBreakage : 'other-branch';
  if (!flake || flake.verdict === 'suspect') return 'unproven';
  if (flake.verdict === 'resolved') return isReal(flake) ? 'quiet' : 'unproven';
  if (flake.onlyInPull !== null) return 'unmerged';
  if (record.testId === null) return 'outage';
  if (!isSpec(record.name, record.framework)) return 'not-a-spec';
  if (record.failures < minFailures || (flake.verdict === 'flaky' && flake.independentFailures < minFailures))
    return 'too-few';
  if (awaitsProofOfFix(flake.issue, branch)) return 'fixed';
  if (ofBreakage) return ofBreakage;
  if (!record.isProven) return 'unproven';
  if (!record.hasTurnedRed) return 'passes-on-retry';
  return hasGoneQuiet(flake, now) === 'yes' ? 'quiet' : 'flaky';
}

const isOmission = (ruling: QuarantineReason | Omission): ruling is Omission => ruling in OMISSIONS;

const mayBeRegression = (ruling: QuarantineReason | Omission): boolean =>
  ruling === 'regression' || ruling === 'start-unknown';

function worstFirst(a: QuarantineItem, b: QuarantineItem): number {
  if (a.job !== b.job) return a.job < b.job ? -1 : 1;
  const byReason = QUARANTINE_REASONS.indexOf(a.reason) - QUARANTINE_REASONS.indexOf(b.reason);
  return byReason || b.failures - a.failures || (a.name < b.name ? -1 : 1);
}

function lookalikesOf({ name, suite }: TestRef, { longerNames = [] }: QuarantineEvidence): { lookalikes?: string[] } {
  const lookalikes = longerNames.filter((text) => suite === null && text.endsWith(` ${name}`));
  return lookalikes.length > 0 ? { lookalikes } : {};
}

function itemOf(record: SpecRecord, reason: QuarantineReason, evidence: QuarantineEvidence): QuarantineItem[] {
  const { job, name, suite, declaredAt, flakeId } = record;
  const [flake, lastFailure] = [evidence.flakes.get(flakeId), evidence.runs.get(record.lastRunId)];
  if (!flake || !lastFailure) return [];
  const { failures = 0, executions = 0 } = flake.byJob.find((each) => each.job === job) ?? {};
  return [
    {
      job,
      name,
      suite,
      reason,
      declaredAt,
      failures,
      executions,
      lastFailure,
      flakeId,
      prsBlocked: flake.prsBlocked,
      minutesLost: flake.minutesLost,
      approved: false,
      id: `${job}:${record.testId}`,
      confined: reason !== 'flaky' || flake.confinedTo !== null,
      sourceUrl: declaredAt && lastFailure.base && sourceUrl(evidence.repo, lastFailure.base, declaredAt),
      issue: flake.issue,
      ...lookalikesOf(record, evidence),
    },
  ];
}

/** One entry a spec, for the weightiest reason. */
function leftOutOf(omitted: [SpecRecord, Omission][], { flakes }: QuarantineEvidence): LeftOut[] {
  const order = Object.keys(OMISSIONS);
  omitted.sort(([a, x], [b, y]) => order.indexOf(x) - order.indexOf(y) || compareText(a.name + a.job, b.name + b.job));
  return [...groupBy(omitted, ([{ name }]) => name).values()].flatMap((ofSpec) =>
    ofSpec.slice(0, 1).map(([{ name, flakeId }, reason]) => ({
      name,
      reason,
      flakeId,
      why: OMISSIONS[reason],
      issue: flakes.get(flakeId)?.issue ?? null,
      jobs: [...new Set(ofSpec.flatMap(([{ job }, why]) => (why === reason ? job : [])))],
    })),
  );
}

/** Every spec that has failed is either listed, or left out with a reason. */
export function buildQuarantine(evidence: QuarantineEvidence): Quarantine {
  const { repo, branch, job, pull, hasRuns, commands, label, records, flakes, mainBranch } = evidence;
  const rulings = records.map((record): [SpecRecord, QuarantineReason | Omission] => [
    record,
    ruleOn(record, evidence),
  ]);
  // A spec with two flakes is listed once, for the worse. One that may also have regressed must keep running.
  const placeOf = ({ job, testId, branch }: SpecRecord): string => `${job}:${testId}:${branch ?? mainBranch}`;
  const regressed = new Set(rulings.flatMap(([record, why]) => (mayBeRegression(why) ? placeOf(record) : [])));
  const all = rulings.flatMap(([record, why]) =>
    isOmission(why) || regressed.has(placeOf(record)) ? [] : itemOf(record, why, evidence),
  );
  const items = firstOfEach(all.sort(worstFirst), ({ id }) => id);
  const here = rulings.filter(([record]) => (record.branch ?? mainBranch) === branch);
  const quarantined = quarantinedSpecs(evidence.approvals, {
    ...evidence,
    regressed: new Map(here.flatMap(([{ name, flakeId }, why]) => (mayBeRegression(why) ? [[name, flakeId]] : []))),
    cannotRun: new Set(items.flatMap((item) => (item.job === job && item.reason !== 'flaky' ? item.name : []))),
  }).map((spec) => ({ ...spec, ...lookalikesOf(spec, evidence) }));
  const approved = new Set(quarantined.map(({ name }) => name));
  const listed = new Set([...approved, ...items.map(({ name }) => name)]);
  const omitted = rulings.filter(
    (ruling): ruling is [SpecRecord, Omission] => isOmission(ruling[1]) && !listed.has(ruling[0].name),
  );
  return {
    ...{ repo, branch, job, pull, hasRuns, commands, label, quarantined },
    items: items.map((item) => ({ ...item, approved: approved.has(item.name) })),
    leftOut: leftOutOf(omitted, evidence),
    skipped: evidence.skips.map((each) => ({ ...each, issue: flakes.get(each.flakeId ?? '')?.issue ?? null })),
    skip: skipPattern(quarantined.filter(({ runsBecause }) => runsBecause === null)),
  };
}

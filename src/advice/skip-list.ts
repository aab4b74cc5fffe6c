// Which of the approved specs one run of one job skips.

import type { RuledFailure } from '../issues/quarantine.js';
import { isInForce, isPlatformRule, isSpec, rulesMatching } from '../issues/quarantine.js';
import { issueKey } from '../issues/references.js';
import { skipPattern } from '../issues/spec-pattern.js';
import { firstOfEach, groupBy } from '../model/group-by.js';
import type { IssueLink } from '../model/issue.js';
import type { Approval, FlakeQuarantine } from '../model/quarantine.js';
import type { FailureDetails } from '../model/results.js';
import type { Conditions } from '../model/rule.js';
import type { TestRef } from '../model/test.js';
import type { Instant } from '../model/time.js';
import type { KnownFlake } from './check.js';

/** Linux refuses an argument of over 128 KiB, which would fail the job. */
const MAX_PATTERN_LENGTH = 100_000;

/** How one flake has last failed one test on one job and branch. */
export type SpecFailure = RuledFailure &
  TestRef & {
    flakeId: string;
    branch: string | null;
    framework: FailureDetails['framework'] | null;
    declaredAt: string | null;
    /** Up to two of the authors whose PRs it failed there. Merged code is the empty string. */
    witnesses: string[];
    /** It has failed with few other specs or none, and so not only in an outage. */
    isLone: boolean;
  };

export type ApprovedFlake = KnownFlake & { quarantine: FlakeQuarantine | null };

/** Why an approved spec runs all the same. */
export const EXEMPTIONS = {
  'merged-code': 'Merged code keeps running it.',
  'job-unknown': 'Nothing says that this run is of a PR.',
  cited: 'This PR cites its issue.',
  elsewhere: 'It fails only on other jobs or branches.',
  regression: 'It also has a regression, which skipping it would hide.',
  'too-many': 'The pattern has no room for it.',
} as const;
export type Exemption = keyof typeof EXEMPTIONS;

export type QuarantinedSpec = TestRef & {
  lookalikes?: string[];
  declaredAt: string | null;
  by: Approval;
  since: Instant | null;
  /** Null for a spec that a rule names, and that has not failed lately. */
  flakeId: string | null;
  issue: IssueLink | null;
  /** Null if the pattern skips it. */
  runsBecause: Exemption | null;
};

/** The run that asks. With no `job`, it is of any job that tests PRs. */
export type Asker = {
  job: string | null;
  branch: string | null;
  /** Runs that name no branch are taken for runs of this one. */
  mainBranch: string | null;
  pull: number | null;
  /** The `issueKey`s that its PR cites. */
  cites: readonly string[];
  /** What its job has tested lately. */
  tested: { pulls: boolean; merged: boolean };
};

export type Approvals = {
  flakes: ReadonlyMap<string, ApprovedFlake>;
  /** Of the flakes that are quarantined. */
  failures: readonly SpecFailure[];
  rules: readonly Conditions[];
  /** The repo's tests that the job's `platformRulesOf` name, oldest first. */
  named: readonly TestRef[];
};

/** By name, the specs that have a regression on the asker's branch, with its flake, and those that its job always fails. */
export type SpecStandings = { regressed: ReadonlyMap<string, string>; cannotRun: ReadonlySet<string> };

export const platformRulesOf = (rules: readonly Conditions[], job: string | null): Conditions[] =>
  rules.filter((rule) => job !== null && isPlatformRule(rule) && rule.job?.test(job));

/**
 * The specs that a flake's quarantine covers, each with its failures. Anyone's PR can fail any spec with the flake's
 * error, so among several specs one author's word adds none.
 */
export function specsOf({ verdict }: KnownFlake, failures: readonly SpecFailure[]): SpecFailure[][] {
  const tests = [...groupBy(failures, ({ name }) => name).values()];
  return tests.filter((ofTest) => {
    const witnesses = new Set(ofTest.flatMap((each) => each.witnesses));
    return (
      (tests.length === 1 || witnesses.has('') || witnesses.size > 1) &&
      ofTest.some(({ name, framework, isLone }) => isSpec(name, framework) && (isLone || verdict === 'broken'))
    );
  });
}

function whyNoPull({ job, pull, tested }: Asker): Exemption | null {
  if (tested.merged && !tested.pulls) return 'merged-code';
  return job === null || pull !== null || (tested.pulls && !tested.merged) ? null : 'job-unknown';
}

function exemptionOf(
  flake: ApprovedFlake,
  ofSpec: readonly SpecFailure[],
  rules: readonly Conditions[],
  { job, branch, mainBranch, regressed, cannotRun, ...asker }: Asker & SpecStandings,
): Exemption | null {
  const name = ofSpec[0]?.name ?? '';
  const onBranch = ofSpec.filter((each) => (each.branch ?? mainBranch) === branch);
  const isRuledHere = rules.some((rule) => !rule.job || (job !== null && rule.job.test(job)));
  if (isRuledHere && cannotRun.has(name)) return null;
  const isConfined = flake.confinedTo !== null || (flake.verdict === 'broken' && flake.breakage?.passesNearby);
  const failsHere = onBranch.some((each) => !isConfined || each.job === job);
  if (!failsHere || !(isRuledHere || flake.quarantine?.by === 'label')) return 'elsewhere';
  if (flake.issue && asker.cites.includes(issueKey(flake.issue))) return 'cited';
  if ((regressed.get(name) ?? flake.id) !== flake.id) return 'regression';
  return whyNoPull({ ...asker, job, branch, mainBranch });
}

function ofFlakes({ flakes, failures, rules }: Approvals, asker: Asker & SpecStandings): QuarantinedSpec[] {
  return [...groupBy(failures, ({ flakeId }) => flakeId)].flatMap(([flakeId, ofFlake]) => {
    const flake = flakes.get(flakeId);
    if (!flake?.quarantine || !isInForce(flake.quarantine)) return [];
    const { by, since } = flake.quarantine;
    return specsOf(flake, ofFlake).flatMap((ofSpec) => {
      const matching = rulesMatching(rules, ofSpec);
      const latest = ofSpec.find(({ job }) => job === asker.job) ?? ofSpec[0];
      if (!latest || (by !== 'label' && matching.length === 0)) return [];
      const { name, suite, declaredAt } = latest;
      const isUnrunnable = platformRulesOf(matching, asker.job).length > 0;
      const runsBecause = isUnrunnable ? null : exemptionOf(flake, ofSpec, matching, asker);
      return { name, suite, declaredAt, by, since, flakeId, issue: flake.issue, runsBecause };
    });
  });
}

/** Every approved spec, and whether this run skips it. */
export function quarantinedSpecs(approvals: Approvals, asker: Asker & SpecStandings): QuarantinedSpec[] {
  const named = approvals.named
    .filter(({ name }) => isSpec(name, null))
    .map(
      (test): QuarantinedSpec => ({
        ...{ ...test, declaredAt: null, by: 'job-rule', since: null },
        ...{ flakeId: null, issue: null, runsBecause: null },
      }),
    );
  // A spec may have two flakes, and a PR that fixes either must run it.
  const precedence = ({ runsBecause }: QuarantinedSpec): number =>
    runsBecause === 'cited' ? 0 : runsBecause === null ? 1 : 2;
  const all = [...ofFlakes(approvals, asker), ...named].sort((a, b) => precedence(a) - precedence(b));
  let room = MAX_PATTERN_LENGTH;
  return firstOfEach(all, ({ name }) => name).map((spec) => {
    if (spec.runsBecause === null) room -= skipPattern([spec]).length;
    return room < 0 ? { ...spec, runsBecause: spec.runsBecause ?? 'too-many' } : spec;
  });
}

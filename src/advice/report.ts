import { groupBy } from '../judge/execution.js';
import type { IssueLink } from '../model/issue.js';
import type { Breakage, Judgement, Resolution, Verdict } from '../model/judgement.js';
import type { RunRef } from '../model/run.js';
import { DAY, type Instant } from '../model/time.js';
import type { FlakeNote } from './flake-note.js';

const COSTLIEST_SHOWN = 10;
const LISTED = 20;
/** However short the period, a weekly job's latest run still counts. A job that has stopped running does not. */
export const LATEST_RUN_AGE = 14 * DAY;

/** Runs that passed or failed. Aborted ones and merge conflicts are left out. */
export type RunTotals = { runs: number; failedRuns: number; mergedRuns: number; failedMergedRuns: number };
/** `retests`: the runs of PRs that it failed. `minutesLost`: the length of all the runs that it failed. */
export type Cost = { retests: number; minutesLost: number };
export type Figures = RunTotals & Cost & { flakes: number };

/** A flake's showing in one run. `failed` is false when a retry hid it. */
export type Hit = { flakeId: string; runId: number; at: Instant; minutes: number; ofPull: boolean; failed: boolean };

export type FlakeDigest = {
  id: string;
  title: string;
  verdict: Verdict;
  firstSeen: Instant;
  lastSeen: Instant;
  resolution: Resolution['kind'] | null;
  breakageEndedAt: Instant | null;
  /** The runs that it failed as part of a breakage, or through their PR's fault. */
  otherRuns: number[];
};

/** A job's latest run on one branch: of merged code, and another of PRs. */
export type LatestRun = { run: RunRef; isRed: boolean };

export type ReportEvidence = {
  repo: string;
  branch: string | null;
  since: Instant;
  until: Instant;
  totals: { now: RunTotals; before: RunTotals };
  /** Of the period, and of the one before. */
  hits: Hit[];
  latest: LatestRun[];
  flakes: FlakeDigest[];
  /** Of every flake of the repo that is broken. */
  broken: Map<string, Pick<Judgement, 'breakage' | 'occurrences'> & { title: string }>;
  issues: Map<string, IssueLink>;
};

/** `total` also counts those that are not listed. */
export type Listed<Item> = { items: Item[]; total: number };

export type Report = {
  repo: string;
  branch: string | null;
  since: Instant;
  until: Instant;
  /** No job's latest run of merged code is red, and nothing is broken. */
  healthy: boolean;
  /** How many jobs' latest runs of merged code that goes by. */
  mergedJobs: number;
  red: { run: RunRef; flakes: FlakeNote[] }[];
  broken: (FlakeNote & { since: Instant; branch: string | null })[];
  costliest: (FlakeNote & Cost & { failures: number; failuresBefore: number })[];
  new: Listed<FlakeNote>;
  fixed: Listed<FlakeNote>;
  back: Listed<FlakeNote>;
  now: Figures;
  before: Figures;
};

/** A run that two flakes failed is lost once. */
function costOf(hits: Hit[]): Cost {
  const lost = [...new Map(hits.filter(({ failed }) => failed).map((hit) => [hit.runId, hit])).values()];
  const minutes = lost.reduce((sum, hit) => sum + hit.minutes, 0);
  return { retests: lost.filter(({ ofPull }) => ofPull).length, minutesLost: Math.round(minutes) };
}

/** A judgement describes one breakage. On a second branch, it shows in the jobs' latest runs. */
function brokenIn({ broken, branch, latest, issues }: ReportEvidence): Report['broken'] {
  const latestIds = new Set(latest.map(({ run }) => run.id));
  const isHere = (breakage: Breakage | null): breakage is Breakage =>
    breakage !== null && (branch === null || breakage.firstBad.branch === branch);
  return [...broken].flatMap(([id, { title, breakage, occurrences }]) => {
    const streak = occurrences.filter(({ inBreakage, run }) => inBreakage && run.branch === branch);
    const goesOn = streak.some(({ run }) => latestIds.has(run.id));
    const first = isHere(breakage) ? breakage.firstBad : goesOn && streak.at(-1)?.run;
    if (!first) return [];
    return {
      id,
      title,
      verdict: 'broken',
      issue: issues.get(id) ?? null,
      since: first.startedAt,
      branch: first.branch,
    };
  });
}

function wasFixed(flake: FlakeDigest, issue: IssueLink | null, { since, branch }: ReportEvidence): boolean {
  if (flake.resolution === 'breakage-ended') return (flake.breakageEndedAt ?? 0) >= since;
  if (flake.resolution === 'passes' && flake.lastSeen >= since) return true;
  if (!issue?.fix || issue.fix.at < since || issue.recurredAt !== null || flake.verdict === 'broken') return false;
  return branch === null || !issue.needsBackport.includes(branch);
}

export function buildReport(evidence: ReportEvidence): Report {
  const { repo, branch, since, until, totals, hits, latest, flakes, issues } = evidence;
  const byId = new Map(flakes.map((flake) => [flake.id, flake]));
  const note = ({ id, title, verdict }: FlakeDigest): FlakeNote => ({
    id,
    title,
    verdict,
    issue: issues.get(id) ?? null,
  });
  const list = (chosen: FlakeDigest[]): Listed<FlakeNote> => ({
    items: chosen
      .toSorted((a, b) => b.lastSeen - a.lastSeen)
      .slice(0, LISTED)
      .map(note),
    total: chosen.length,
  });

  const flaked = hits.filter(({ flakeId, runId }) => {
    const flake = byId.get(flakeId);
    return (flake?.verdict === 'flaky' || flake?.resolution === 'passes') && !flake.otherRuns.includes(runId);
  });
  const [now, before] = [flaked.filter(({ at }) => at >= since), flaked.filter(({ at }) => at < since)];
  const [nowByFlake, beforeByFlake] = [groupBy(now, (hit) => hit.flakeId), groupBy(before, (hit) => hit.flakeId)];
  const costs = flakes.flatMap((flake) => {
    const own = nowByFlake.get(flake.id);
    const failuresBefore = beforeByFlake.get(flake.id)?.length ?? 0;
    return own ? { ...note(flake), ...costOf(own), failures: own.length, failuresBefore } : [];
  });
  costs.sort((a, b) => b.retests - a.retests || b.minutesLost - a.minutesLost || b.failures - a.failures);

  const hitsByRun = groupBy(hits, ({ runId }) => runId);
  const merged = latest.filter(({ run }) => run.pulls.length === 0);
  const red = merged
    .filter(({ isRed }) => isRed)
    .map(({ run }) => {
      const causes = (hitsByRun.get(run.id) ?? []).filter(({ failed }) => failed);
      return { run, flakes: causes.flatMap(({ flakeId }) => byId.get(flakeId) ?? []).map(note) };
    });
  const broken = brokenIn(evidence);
  const shownNow = new Set(hits.filter(({ at }) => at >= since).map(({ flakeId }) => flakeId));
  const isBack = ({ id, verdict }: FlakeDigest): boolean => {
    const issue = issues.get(id);
    const lacksFix = branch !== null && issue?.needsBackport.includes(branch);
    return shownNow.has(id) && verdict !== 'resolved' && Boolean(issue?.recurredAt) && !lacksFix;
  };
  return {
    ...{ repo, branch, since, until, red, broken },
    healthy: red.length === 0 && broken.length === 0,
    mergedJobs: merged.length,
    costliest: costs.slice(0, COSTLIEST_SHOWN),
    new: list(flakes.filter(({ id, firstSeen }) => firstSeen >= since && nowByFlake.has(id))),
    fixed: list(flakes.filter((flake) => wasFixed(flake, issues.get(flake.id) ?? null, evidence))),
    back: list(flakes.filter(isBack)),
    now: { ...totals.now, ...costOf(now), flakes: nowByFlake.size },
    before: { ...totals.before, ...costOf(before), flakes: beforeByFlake.size },
  };
}

import type { FixOutcome } from '../issues/fix.js';
import type { Stage } from '../issues/stage.js';
import type { Completeness, FinishedRun, JobResult, MergedRun } from '../judge/completeness.js';
import type { Cost } from '../judge/impact.js';
import { costlyAmong, costOf, isAboutFlake } from '../judge/impact.js';
import { hasGoneQuiet } from '../judge/progress.js';
import { groupBy } from '../model/group-by.js';
import type { AttributedRun, Breakage } from '../model/judgement.js';
import { count } from '../model/phrases.js';
import type { FlakeQuarantine } from '../model/quarantine.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import type { KnownFlake } from './check.js';
import type { Text } from './document.js';
import { commitOf, quote, text } from './document.js';
import type { Answered } from './doubts.js';
import { answered, describeGaps } from './doubts.js';

const COSTLIEST_SHOWN = 10;
const LISTED = 20;

/** Runs that passed or failed. Aborted ones and merge conflicts are left out. */
export type RunTotals = { runs: number; failedRuns: number; mergedRuns: number; failedMergedRuns: number };

export type Figures = RunTotals & Cost & { flakes: number };

export type ReportedFlake = KnownFlake & {
  repo: string;
  stage: Stage;
  fix: FixOutcome | null;
  company: { lead: { id: string } | null };
};
export type QuarantinedFlake = ReportedFlake & { quarantine: FlakeQuarantine };

/** What GitHub says of a branch, whose oldest result is of `commit`: how many it has gained since, or why it did not say. */
export type BranchHead = { branch: string; commit: string } & ({ head: string; gained: number } | { error: string });

export type ReportEvidence = Completeness & {
  repo: string;
  branch: string | null;
  mainBranch: string | null;
  since: Instant;
  until: Instant;
  totals: { now: RunTotals; before: RunTotals };
  /** Of the period, and of the one before. */
  failures: (AttributedRun & { flakeId: string })[];
  /** The ids of the flakes that failed each red run. */
  causes: { runId: number; flakeId: string | null }[];
  /** All those that are broken, are among the `causes`, had a fix hold in the period, or have `failures` and are more than suspects. */
  flakes: ReadonlyMap<string, ReportedFlake>;
  /** The ids of those whose fix may have held in the period, and that failed on the branch. */
  proven?: string[];
  /** Those with a spec on the branch that was quarantined at some time in the period. */
  quarantines?: QuarantinedFlake[];
  heads: BranchHead[];
};

/** `total` also counts those that are not listed. */
export type Listed<Item> = { items: Item[]; total: number };

/** The answer is yes if the branch is healthy. It does not depend on the period. */
export type Report = Answered & {
  repo: string;
  branch: string | null;
  since: Instant;
  until: Instant;
  /** True only on a yes. */
  healthy: boolean;
  /** The run behind each job's result on merged code, and how many there are. */
  results: { run: FinishedRun; passed: boolean }[];
  mergedJobs: number;
  red: { run: RunRef; flakes: ReportedFlake[] }[];
  broken: (ReportedFlake & { since: Instant; branch: string | null; breakage: Breakage })[];
  /** A flake that shares its lead's issue is one of that lead's `followers`, and is not listed again. */
  costliest: (ReportedFlake & Cost & { failures: number; failuresBefore: number; followers: number })[];
  new: Listed<ReportedFlake>;
  fixed: Listed<ReportedFlake>;
  back: Listed<ReportedFlake>;
  quarantined: Listed<QuarantinedFlake>;
  returned: Listed<QuarantinedFlake>;
  now: Figures;
  before: Figures;
};

/** For each branch, the oldest commit that a job's result is of. If that is the branch's head, they all are. */
export function oldestResults(jobs: readonly JobResult<MergedRun>[]): { branch: string; commit: string }[] {
  const runs = jobs.flatMap(({ decisive }) => decisive ?? []);
  const newestFirst = runs.toSorted((a, b) => b.firstTestedAt - a.firstTestedAt);
  const oldest = new Map(newestFirst.flatMap(({ branch, base }) => (branch && base ? [[branch, base]] : [])));
  return [...oldest].map(([branch, commit]) => ({ branch, commit }));
}

function describeHead(head: BranchHead, repo: string, results: Report['results']): Text {
  const { branch, commit } = head;
  if ('error' in head)
    return text`GitHub did not say whether ${quote(branch)} has newer commits: ${quote(head.error)}.`;
  const behind = results.filter(({ run }) => run.branch === branch && run.base !== head.head).length;
  const gained = text`${count(head.gained, 'commit')} after ${commitOf(repo, commit)}`;
  return text`GitHub shows ${quote(branch)} at ${commitOf(repo, head.head)}, ${gained}, and ${count(behind, 'job has', 'jobs have')} no result for it.`;
}

/** Decides whether the branch is healthy: nothing is broken there, and every job is green on its newest commit. */
function healthOf(evidence: ReportEvidence): Answered & Pick<Report, 'results' | 'red' | 'broken'> {
  const { repo, branch, jobs, gaps, heads, causes, flakes } = evidence;
  const results = jobs.flatMap(({ decisive: run }) => (run ? { run, passed: run.result === 'success' } : []));
  const byRun = groupBy(causes, ({ runId }) => runId);
  const causesOf = ({ id }: RunRef): ReportedFlake[] =>
    (byRun.get(id) ?? []).flatMap(({ flakeId }) => flakes.get(flakeId ?? '') ?? []);
  const red = results.filter(({ passed }) => !passed).map(({ run }) => ({ run, flakes: causesOf(run) }));
  const broken = [...flakes.values()].flatMap((flake) => {
    const ongoing = flake.breakages.filter(({ isOngoing }) => isOngoing && flake.verdict === 'broken');
    return [...groupBy(ongoing, ({ firstBad }) => firstBad.branch)].flatMap(([name, [breakage]]) =>
      breakage && (branch === null || name === branch)
        ? { ...flake, branch: name, since: breakage.since, breakage }
        : [],
    );
  });
  const doubts = [...describeGaps(gaps), ...heads.map((head) => describeHead(head, repo, results))];
  if (doubts.length + results.length === 0) doubts.push('No job has tested merged code.');
  return { results, red, broken, ...answered(red.length + broken.length > 0, doubts) };
}

/**
 * A fix is news when it merges, and once more when it has held. On one branch it counts only once it is there, and the
 * main branch has it from the start. Without a fix, the news is that the flake was shown gone.
 */
function wasFixed(flake: ReportedFlake, { since, until, branch, mainBranch }: ReportEvidence): boolean {
  const { resolution, breakages, fix, progress, lastSeen, verdict } = flake;
  const isHere =
    branch === null || branch === mainBranch || (fix?.branches.includes(branch) && !fix.needsBackport.includes(branch));
  if (fix && fix.state !== 'failed' && verdict !== 'broken' && isHere) {
    if ((fix.heldAt ?? fix.at) >= since) return true;
    if (fix.heldAt !== null) return false;
  }
  if (hasGoneQuiet(flake, until) !== 'yes') return false;
  if (resolution?.kind === 'passes') return (progress.goneAt ?? lastSeen) >= since;
  return (
    resolution?.kind === 'breakage-ended' &&
    breakages.some(
      ({ endedAt, firstBad }) => (endedAt ?? 0) >= since && (branch ?? firstBad.branch) === firstBad.branch,
    )
  );
}

export function buildReport(evidence: ReportEvidence): Report {
  const { repo, branch, since, until, totals, flakes } = evidence;
  const { proven = [], quarantines = [] } = evidence;
  const list = <Flake extends ReportedFlake>(chosen: Flake[]): Listed<Flake> => ({
    items: chosen.toSorted((a, b) => b.lastSeen - a.lastSeen).slice(0, LISTED),
    total: chosen.length,
  });
  const isNow = ({ run }: AttributedRun): boolean => run.startedAt >= since;
  const shown = [...groupBy(evidence.failures, ({ flakeId }) => flakeId)].flatMap(([id, failures]) => {
    const flake = flakes.get(id);
    const costly = flake && isAboutFlake(flake) ? costlyAmong(flake, failures) : [];
    const [now, before] = [costly.filter(isNow), costly.filter((each) => !isNow(each))];
    return flake ? { flake, now, before, isSeenNow: failures.some(isNow) } : [];
  });
  /** The flakes that cost something in a period, each set of them under its lead. */
  const setsIn = (period: 'now' | 'before'): [(typeof shown)[number], number][] => {
    const costly = shown.filter((each) => each[period].length > 0);
    return [...groupBy(costly, ({ flake }) => flake.company.lead?.id ?? flake.id)].flatMap(([id, set]) => {
      const first = set.find(({ flake }) => flake.id === id) ?? set[0];
      return first ? [[first, set.length - 1]] : [];
    });
  };
  const figuresOf = (period: 'now' | 'before'): Figures => ({
    ...{ ...totals[period], ...costOf(shown.flatMap((each) => each[period])) },
    flakes: setsIn(period).length,
  });
  const costs = setsIn('now')
    .map(([{ flake, now, before }, followers]) => ({
      flake,
      cost: { followers, failures: now.length, failuresBefore: before.length, ...costOf(now) },
    }))
    .sort(
      ({ cost: a }, { cost: b }) => b.retests - a.retests || b.minutesLost - a.minutesLost || b.failures - a.failures,
    );
  const isBack = ({ verdict, issue }: ReportedFlake): boolean =>
    verdict !== 'resolved' && Boolean(issue?.recurredAt) && !issue?.needsBackport.some((each) => each === branch);
  const health = healthOf(evidence);
  const mayBeFixed = new Set([...shown.map(({ flake }) => flake.id), ...proven]);
  return {
    ...{ repo, branch, since, until, ...health },
    healthy: health.answer === 'yes',
    mergedJobs: health.results.length,
    costliest: costs.slice(0, COSTLIEST_SHOWN).map(({ flake, cost }) => ({ ...flake, ...cost })),
    new: list(shown.flatMap(({ flake, now }) => (flake.firstSeen >= since && now.length > 0 ? flake : []))),
    fixed: list([...mayBeFixed].flatMap((id) => flakes.get(id) ?? []).filter((flake) => wasFixed(flake, evidence))),
    quarantined: list(quarantines.filter(({ quarantine }) => quarantine.ended === null)),
    returned: list(quarantines.filter(({ quarantine }) => quarantine.ended !== null)),
    back: list(shown.flatMap(({ flake, isSeenNow }) => (isSeenNow && isBack(flake) ? flake : []))),
    now: figuresOf('now'),
    before: figuresOf('before'),
  };
}

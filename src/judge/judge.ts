import type { Judgement, Occurrence } from '../model/judgement.js';
import { DAY, type Instant } from '../model/time.js';
import { confinementOf } from './confinement.js';
import { type Evidence, isOrdinary, weigh } from './evidence.js';
import { byTime, type Execution, failed, groupBy, jobsOf, type Runs, showed, WINDOW_DAYS } from './execution.js';
import { costOf, rankOf } from './impact.js';
import { countByDay, ratesOf } from './rates.js';
import { countIndependent, unmergedPull } from './spread.js';
import { summarize, whyResolved } from './summary.js';
import { type Decision, decide, quietSince } from './verdict.js';

const MAX_OCCURRENCES = 30;
/** However many are proven, the newest few are kept: they show what is happening now. */
const NEWEST_KEPT = 5;
/** A flake this near to being resolved is judged after each run of its jobs, rather than daily. */
const NEARLY_RESOLVED = 50;

/** At least one execution is a failure. `firstSeen` may lie before them all. */
type History = Runs & { firstSeen: Instant; lastSeen: Instant };

export type Ruling = {
  judgement: Judgement;
  /** The jobs whose next run may change the verdict, even a green one. */
  watchedJobs: string[];
};

/** Keeps each branch's newest proof first: whether a fix lacks its backport depends on it. */
function selectOccurrences(all: readonly Occurrence[]): Occurrence[] {
  const newestFirst = all.toReversed();
  const proven = newestFirst.filter(({ proof }) => proof !== null);
  const ofEachBranch = [...groupBy(proven, ({ run }) => run.branch).values()].flatMap((branch) => branch.slice(0, 1));
  const preferred = new Set([...newestFirst.slice(0, NEWEST_KEPT), ...ofEachBranch, ...proven, ...newestFirst]);
  return [...preferred].slice(0, MAX_OCCURRENCES).sort((a, b) => byTime(b, a));
}

/** A flake's figures leave out breakages and PRs' own failures, unless those are what the verdict is about. */
function countedRuns(evidence: Evidence, { verdict, resolution }: Decision): Execution[] {
  if (verdict === 'flaky' || resolution?.kind === 'passes') {
    return evidence.executions.filter((execution) => isOrdinary(evidence, execution));
  }
  if (verdict !== 'broken') return evidence.executions;
  return evidence.executions.filter((execution) => !evidence.occurrences.get(execution)?.blamedOnPull);
}

function jobsToWatch(
  { executions }: Evidence,
  { verdict, passesLeft, resolution }: Decision,
  isUnmerged: boolean,
): string[] {
  if (resolution?.kind === 'quiet') return [];
  const nearlyResolved = passesLeft !== null && passesLeft <= NEARLY_RESOLVED;
  if (verdict === 'broken' || nearlyResolved || (verdict === 'flaky' && isUnmerged)) return jobsOf(executions);
  const lanes = groupBy(executions, ({ run }) => `${run.job} ${run.branch}`);
  const lastShown = [...lanes.values()].flatMap((lane) => lane.findLast(({ outcome }) => outcome !== 'presumed') ?? []);
  return jobsOf(lastShown.filter(failed));
}

/** One flake's verdict at a moment, from the runs that had finished by then. */
export function judge({ executions, elsewhere, firstSeen, lastSeen }: History, at: Instant): Ruling {
  const evidence = weigh(executions);
  const decision = decide(evidence, lastSeen, at);
  const { verdict, breakage, resolution } = decision;
  const occurrences = [...evidence.occurrences.values()];
  const { passes } = elsewhere;
  const counted = [...countedRuns(evidence, decision), ...elsewhere.failures.toSorted(byTime)];
  const recent = counted.filter(({ run }) => run.startedAt > at - WINDOW_DAYS * DAY);
  const isReal = verdict !== 'suspect' && (breakage !== null || occurrences.some(({ proof }) => proof));
  const onlyInPull = unmergedPull(evidence, passes);
  const judgement: Judgement = {
    verdict,
    summary: summarize(decision, occurrences),
    judgedAt: at,
    firstSeen,
    lastSeen,
    lastExecuted: Math.max(
      evidence.executions.at(-1)?.run.startedAt ?? lastSeen,
      ...passes.map(({ lastAt }) => lastAt),
    ),
    windowDays: WINDOW_DAYS,
    ...ratesOf(recent, passes),
    byDay: countByDay([...evidence.executions, ...elsewhere.failures], passes, at),
    occurrences: selectOccurrences(occurrences),
    independentFailures: countIndependent(evidence),
    onlyInPull,
    ...costOf(isReal ? recent : []),
    confinedTo: isReal ? confinementOf(recent, passes) : null,
    breakage,
    resolution,
    rank: rankOf(verdict, counted.filter(showed), at),
  };
  return { judgement, watchedJobs: jobsToWatch(evidence, decision, onlyInPull !== null) };
}

/** Carries forward the judgement of a flake that has long been quiet, whose runs may be pruned. Null for any other. */
export function carryForward(earlier: Judgement, at: Instant): Judgement | null {
  const quiet = quietSince(earlier.lastSeen, at);
  if (!quiet) return null;
  const resolution = earlier.resolution && earlier.resolution.kind !== 'quiet' ? earlier.resolution : quiet;
  return {
    ...earlier,
    ...ratesOf([], []),
    ...costOf([]),
    verdict: 'resolved',
    summary: whyResolved(resolution),
    judgedAt: at,
    byDay: countByDay([], [], at),
    confinedTo: null,
    resolution,
    rank: 0,
  };
}

import type { Judgement, Occurrence } from '../model/judgement.js';
import { day, words } from '../model/phrases.js';
import { DAY, type Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { isCorroborated } from '../model/witness.js';
import { confinementOf } from './confinement.js';
import { type Evidence, isOrdinary, weigh } from './evidence.js';
import {
  byTime,
  type Execution,
  failed,
  groupBy,
  jobsOf,
  QUIET_DAYS,
  type Runs,
  showed,
  WINDOW_DAYS,
} from './execution.js';
import { costOf, rankOf } from './impact.js';
import { countByDay, ratesOf } from './rates.js';
import { passesSinceRetired } from './retirement.js';
import { quietIn, type Silence, weighSilence } from './silence.js';
import { countIndependent, proveBySpread } from './spread.js';
import { caveatOf, summarize, whyResolved } from './summary.js';
import { unmergedPull } from './unmerged.js';
import { type Decision, decide } from './verdict.js';

const MAX_OCCURRENCES = 30;
/** However many are proven, the newest few are kept: they show what is happening now. */
const NEWEST_KEPT = 5;
/** A flake this near to being resolved is judged after each run of its jobs, rather than daily. */
const NEARLY_RESOLVED = 50;

/** At least one execution is a failure. `firstSeen` may lie before them all. */
type History = Runs & {
  firstSeen: Instant;
  lastSeen: Instant;
  watches: readonly JobWatch[];
  /** Set for a flake with no test to blame. */
  jobError?: { namesNoCause: boolean } | undefined;
};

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
  awaitsAnyRun: boolean,
): string[] {
  if (resolution?.kind === 'quiet') return [];
  const nearlyResolved = passesLeft !== null && passesLeft <= NEARLY_RESOLVED;
  if (verdict === 'broken' || nearlyResolved || awaitsAnyRun) return jobsOf(executions);
  const lanes = groupBy(executions, ({ run }) => `${run.job} ${run.branch}`);
  const lastShown = [...lanes.values()].flatMap((lane) => lane.findLast(({ outcome }) => outcome !== 'presumed') ?? []);
  return jobsOf(lastShown.filter(failed));
}

function caveats({ unwatchedSince, skippedSince }: Silence): Pick<Judgement, 'unwatchedSince' | 'skippedSince'> {
  return {
    ...(unwatchedSince !== undefined && { unwatchedSince }),
    ...(skippedSince !== undefined && { skippedSince }),
  };
}

function unfitness({ jobError }: History, occurrences: readonly Occurrence[]): Pick<Judgement, 'unfit'> {
  if (jobError?.namesNoCause) return { unfit: 'no-cause' };
  return jobError && !isCorroborated(occurrences.map(({ run }) => run)) ? { unfit: 'one-author' } : {};
}

/** One flake's verdict at a moment, from the runs that had finished by then. */
export function judge(history: History, at: Instant): Ruling {
  const { executions, elsewhere, unsampled, firstSeen, lastSeen } = history;
  const evidence = proveBySpread(weigh(executions), at);
  const silence = weighSilence(evidence.runs, history, at);
  const record = { executions: evidence.executions, tallies: elsewhere.passes, watches: history.watches };
  const decision = decide(evidence, {
    silence,
    unsampled,
    passesSinceRetired: (streak) => passesSinceRetired(streak, record, at),
  });
  const { verdict, breakage, resolution } = decision;
  const occurrences = [...evidence.occurrences.values()];
  const { passes } = elsewhere;
  const counted = [...countedRuns(evidence, decision), ...elsewhere.failures.toSorted(byTime)];
  const recent = counted.filter(({ run }) => run.startedAt > at - WINDOW_DAYS * DAY);
  const isReal = verdict !== 'suspect' && (breakage !== null || occurrences.some(({ proof }) => proof));
  const onlyInPull = unmergedPull(evidence, passes);
  const unsampledRuns = unsampled.filter(({ startedAt }) => startedAt > at - WINDOW_DAYS * DAY).length;
  const inOutages = [...evidence.occurrences.keys()].filter(({ inOutage }) => inOutage).length;
  const judgement: Judgement = {
    verdict,
    summary: words(summarize(decision, occurrences), caveatOf(silence)),
    judgedAt: at,
    firstSeen,
    lastSeen,
    lastExecuted: Math.max(
      evidence.executions.at(-1)?.run.startedAt ?? lastSeen,
      ...passes.map(({ lastAt }) => lastAt),
    ),
    windowDays: WINDOW_DAYS,
    ...ratesOf(recent, passes),
    ...(unsampledRuns > 0 && { unsampledRuns }),
    ...(2 * inOutages > occurrences.length && { isInfrastructure: true }),
    byDay: countByDay([...evidence.executions, ...elsewhere.failures], passes, at),
    occurrences: selectOccurrences(occurrences),
    independentFailures: countIndependent(evidence),
    onlyInPull,
    ...costOf(isReal ? recent : []),
    confinedTo: isReal ? confinementOf(recent, passes) : null,
    breakage,
    resolution,
    ...caveats(silence),
    ...unfitness(history, occurrences),
    rank: rankOf(verdict, counted.filter(showed), at),
  };
  const awaitsAnyRun = silence.unwatchedSince !== undefined || (verdict === 'flaky' && onlyInPull !== null);
  return { judgement, watchedJobs: jobsToWatch(evidence, decision, awaitsAnyRun) };
}

/** Whether time alone can no longer change a judgement, so that it is carried forward until the flake fails again. */
export function isSettled({ verdict, lastSeen, judgedAt, unwatchedSince, awaitsFailure }: Judgement): boolean {
  return verdict === 'resolved' && !unwatchedSince && !awaitsFailure && judgedAt - lastSeen >= QUIET_DAYS * DAY;
}

/** A judgement at a later time, for a flake that has not failed since, and whose failures may be pruned. */
export function carryForward(
  earlier: Judgement,
  now: { watches: readonly JobWatch[]; isSkipped: boolean },
  at: Instant,
): Judgement {
  const { unsampledRuns: _unsampled, ...lasting } = earlier;
  const aged = {
    ...lasting,
    ...ratesOf([], []),
    ...costOf([]),
    judgedAt: at,
    byDay: countByDay([], [], at),
    confinedTo: null,
  };
  if (isSettled(earlier)) return { ...aged, rank: 0 };
  const { unwatchedSince: _, skippedSince: __, awaitsFailure: ___, ...kept } = aged;
  const remembered = earlier.occurrences.map(({ run }): Execution => ({ run, outcome: 'failed', tests: [] }));
  const watched = weighSilence(remembered.sort(byTime), { lastSeen: earlier.lastSeen, watches: now.watches }, at);
  const silence = now.isSkipped ? { ...watched, until: 0, skippedSince: earlier.skippedSince } : watched;
  const resolution = earlier.resolution ?? quietIn(silence);
  const judgement = { ...kept, ...caveats(silence), resolution };
  if (resolution) return { ...judgement, verdict: 'resolved', summary: whyResolved(resolution), rank: 0 };
  return { ...judgement, summary: words(`It last failed on ${day(earlier.lastSeen)}.`, caveatOf(silence)) };
}

/** New rules may read old runs differently, and an upgrade must not open or close issues by itself. */
export function holdAfterUpgrade(judgement: Judgement, upgradedAt: Instant | null): Judgement {
  return upgradedAt !== null && judgement.lastSeen <= upgradedAt ? { ...judgement, awaitsFailure: true } : judgement;
}

import { firstOfEach, groupBy } from '../model/group-by.js';
import { type AttributedRun, isFailing, type Judgement, type Occurrence } from '../model/judgement.js';
import { day } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import { QUIET_PERIOD, WINDOW, WINDOW_DAYS } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import type { JobWatch } from '../model/watch.js';
import { isCorroborated } from '../model/witness.js';
import { attribute } from './attribution.js';
import { breakageOf } from './breakage-facts.js';
import { brokenJobs } from './breakages.js';
import { confinementOf } from './confinement.js';
import { type Evidence, isOrdinary } from './evidence.js';
import { byTime, type Execution, failed, jobsOf, laneOf, type Runs, showed } from './execution.js';
import { costlyAmong, costOf, isAboutFlake, isCounted, isReal, rankOf } from './impact.js';
import { measuredSince, onsetOf } from './onset.js';
import type { TestedFix } from './progress.js';
import { countByDay, ratesOf } from './rates.js';
import { passesSinceRetired } from './retirement.js';
import { quietIn, weighSilence } from './silence.js';
import { countIndependent } from './spread.js';
import { throughSuccessors } from './successors.js';
import { summarize, whyResolved } from './summary.js';
import { unmergedPull } from './unmerged.js';
import type { VerdictDecision } from './verdict.js';
import { decideVerdict } from './verdict.js';
import { asOf, standsUntil } from './watch.js';

const MAX_OCCURRENCES = 30;
/** However many are proven, the newest few are kept: they show what is happening now. */
const NEWEST_KEPT = 5;
/** A flake this near to being resolved is judged after each run of its jobs, rather than daily. */
const NEARLY_RESOLVED = 50;
const MAX_BREAKAGES = 10;

/** At least one execution is a failure. `firstSeen` may lie before them all. */
type History = Runs & {
  firstSeen: Instant;
  lastSeen: Instant;
  watches: readonly JobWatch[];
  /** Runs from before then were not loaded, or have been pruned. */
  keptSince: Instant;
  testedFix?: TestedFix | null;
  /** The PRs that cite one of its issues, and so may hold a fix that has not merged. */
  citingPulls?: readonly number[];
  /** Broken branches that have long had pushes or PRs on which the broken jobs did not run. */
  busyBranches?: readonly (string | null)[];
  /** Set for a flake with no test to blame. */
  jobError?: { namesNoCause: boolean } | undefined;
};

export type Ruling = {
  judgement: Judgement;
  /** Every run in which it showed, oldest first. */
  failures: AttributedRun[];
  /** The jobs whose next run may change the verdict, even a green one. */
  watchedJobs: string[];
};

/** Proven ones are the last to be dropped, and each branch keeps its newest proof. */
function selectOccurrences(all: readonly Occurrence[]): Occurrence[] {
  const newestFirst = all.toReversed();
  const proven = newestFirst.filter(({ proof }) => proof !== null);
  const ofEachBranch = firstOfEach(proven, ({ run }) => run.branch);
  const preferred = new Set([...newestFirst.slice(0, NEWEST_KEPT), ...ofEachBranch, ...proven, ...newestFirst]);
  return [...preferred].slice(0, MAX_OCCURRENCES).sort((a, b) => byTime(b, a));
}

function jobsToWatch({ executions }: Evidence, decision: VerdictDecision, awaitsAnyRun: boolean): string[] {
  const { verdict, progress, resolution } = decision;
  if (resolution?.kind === 'quiet') return [];
  const nearlyResolved = verdict === 'flaky' && (progress.missing ?? Infinity) <= NEARLY_RESOLVED;
  if (verdict === 'broken' || nearlyResolved || awaitsAnyRun) return jobsOf(executions);
  const lanes = groupBy(executions, ({ run }) => laneOf(run));
  const lastShown = [...lanes.values()].flatMap((lane) => lane.findLast(({ outcome }) => outcome !== 'presumed') ?? []);
  return jobsOf(lastShown.filter(failed));
}

function unfitness({ jobError }: History, hasSoleAuthor: boolean): Pick<Judgement, 'unfit'> {
  if (jobError?.namesNoCause) return { unfit: 'no-cause' };
  return jobError && hasSoleAuthor ? { unfit: 'one-author' } : {};
}

/** When it is to be judged again. A resolved flake that was watched for a whole quiet period has nothing left to change. */
function scheduleOf(judgement: Judgement, watches: readonly JobWatch[]): Pick<Judgement, 'isSettled' | 'awaitsPoll'> {
  const { verdict, resolution, lastSeen, judgedAt } = judgement;
  // That took a whole period of watching. Without a pass, it still waits for one.
  if (resolution?.kind === 'quiet' && !resolution.lacksPass) return { isSettled: true };
  if (asOf(judgement, watches, judgedAt).unwatchedSince !== null) return { awaitsPoll: true };
  return verdict === 'resolved' && resolution?.kind !== 'quiet' && judgedAt - lastSeen >= QUIET_PERIOD
    ? { isSettled: true }
    : {};
}

/** One flake's verdict at a moment, from the runs that had finished by then. */
export function judge(history: History, at: Instant): Ruling {
  const { executions, elsewhere, unread, keptSince, testedFix, firstSeen, lastSeen } = history;
  const watches = throughSuccessors(history.watches, history);
  const evidence = attribute(executions, unread, at);
  const tallies = elsewhere.passes;
  const silence = weighSilence(evidence.runs, { lastSeen, watches, tallies }, at);
  const decision = decideVerdict(evidence, {
    ...{ silence, unread, testedFix, citingPulls: history.citingPulls ?? [] },
    busyBranches: history.busyBranches ?? [],
    passesSinceRetired: (streak) =>
      passesSinceRetired(streak, { executions: evidence.executions, tallies, watches }, at),
  });
  const { verdict, resolution, progress, ongoing } = decision;
  const breakages = [...evidence.breakages.filter((streak) => !ongoing.includes(streak)), ...ongoing]
    .slice(-MAX_BREAKAGES)
    .map((streak) => breakageOf(streak, ongoing.includes(streak), { evidence, tallies, watches, unread, keptSince }));
  const breakage = breakages.at(-1) ?? null;

  const occurrences = [...evidence.occurrences.values()];
  const unfollowed = elsewhere.failures.toSorted(byTime);
  const failures = [
    ...occurrences,
    ...unfollowed.map(
      (each): AttributedRun => ({
        run: each.run,
        status: failed(each) ? 'failed' : 'flaked',
        attribution: 'unproven',
      }),
    ),
  ].sort(byTime);
  const attributions = { proven: 0, breakage: 0, own: 0, unproven: 0 };
  for (const { attribution } of failures) attributions[attribution]++;

  const judged = { verdict, resolution, attributions };
  const isRecent = ({ run }: { run: Pick<RunRef, 'startedAt'> }): boolean => run.startedAt > at - WINDOW;
  const counted = [
    ...evidence.executions.filter((each) => isCounted(judged, evidence.occurrences.get(each)?.attribution)),
    ...unfollowed,
  ];
  const ordinary = evidence.executions.filter((each) => isOrdinary(evidence, each));
  const onset = isAboutFlake(judged) ? onsetOf(ordinary, unread) : null;
  const since = onset && measuredSince({ onset, judgedAt: at });
  const isMeasured = (startedAt: Instant): boolean => startedAt > at - WINDOW && startedAt >= (since ?? 0);
  const recent = counted.filter(({ run }) => isMeasured(run.startedAt));
  const recentTallies = tallies.filter(({ lastAt }) => lastAt >= (since ?? 0));
  const { prsBlocked, minutesLost } = costOf(costlyAmong(judged, failures.filter(isRecent)));
  const onlyInPull = unmergedPull(evidence, tallies);
  const unsampledRuns = unread.filter((run) => run.unsampled && isMeasured(run.startedAt)).length;
  const inOutages = [...evidence.occurrences.keys()].filter(({ inOutage }) => inOutage).length;
  const hasSoleAuthor = !isCorroborated(occurrences.map(({ run }) => run));

  const judgement: Judgement = {
    ...{ ...judged, firstSeen, lastSeen, progress, breakage, breakages },
    ...{ onlyInPull, hasSoleAuthor, prsBlocked, minutesLost },
    summary: summarize({ verdict, breakage, resolution }, occurrences),
    judgedAt: at,
    lastExecuted: Math.max(
      evidence.executions.at(-1)?.run.startedAt ?? lastSeen,
      ...tallies.map(({ lastAt }) => lastAt),
    ),
    windowDays: WINDOW_DAYS,
    ...(onset && { onset }),
    ...ratesOf(recent, recentTallies),
    ...(unsampledRuns > 0 && { unsampledRuns }),
    ...(2 * inOutages > occurrences.length && { isInfrastructure: true }),
    byDay: countByDay([...evidence.executions, ...unfollowed], tallies, at),
    occurrences: selectOccurrences(occurrences),
    independentFailures: countIndependent(evidence),
    confinedTo: isReal(judged) ? confinementOf(recent, recentTallies) : null,
    jobs: silence.jobs,
    ...(silence.skippedSince !== undefined && { skippedSince: silence.skippedSince }),
    ...unfitness(history, hasSoleAuthor),
    rank: rankOf(verdict, counted.filter(showed), at, since),
  };
  const schedule = scheduleOf(judgement, history.watches);
  const showing = verdict === 'broken' ? ongoing.flatMap((streak) => brokenJobs(streak.failures)) : silence.jobs;
  const standing = schedule.awaitsPoll &&
    isFailing(verdict) && { standsUntil: standsUntil(showing, history, progress) };
  return {
    judgement: { ...judgement, ...schedule, ...standing },
    failures,
    watchedJobs: jobsToWatch(evidence, decision, schedule.awaitsPoll || (verdict === 'flaky' && onlyInPull !== null)),
  };
}

/** A judgement at a later time, for a flake that has not failed since, and whose failures may be pruned. */
export function carryForward(
  earlier: Judgement,
  now: { watches: readonly JobWatch[]; isSkipped: boolean; hasPassed: boolean },
  at: Instant,
): Judgement {
  const { unsampledRuns: _unsampled, ...lasting } = earlier;
  const nothingRecent = { ...ratesOf([], []), prsBlocked: 0, minutesLost: 0, byDay: countByDay([], [], at) };
  const aged = { ...lasting, ...nothingRecent, judgedAt: at, confinedTo: null };
  if (earlier.isSettled) return { ...aged, rank: 0 };

  const { skippedSince, awaitsPoll: _poll, standsUntil: _until, ...kept } = aged;
  const remembered = earlier.occurrences.map(({ run }): Execution => ({ run, outcome: 'failed', tests: [] }));
  const silence = weighSilence(remembered.sort(byTime), { lastSeen: earlier.lastSeen, watches: now.watches }, at);
  const hasPassed = now.hasPassed || earlier.progress.passes > 0;
  const isSkipped = now.isSkipped && skippedSince !== undefined;
  const lasts = earlier.resolution?.kind !== 'quiet' || !earlier.resolution.lacksPass;
  const resolution =
    (lasts && earlier.resolution) ||
    (isSkipped ? null : quietIn({ ...silence, hasPassed }, isReal(earlier))) ||
    earlier.resolution;
  const carried = { ...kept, ...(isSkipped && { skippedSince }), resolution };
  if (!resolution) return { ...carried, summary: `It last failed on ${day(earlier.lastSeen)}.` };
  const resolved: Judgement = { ...carried, verdict: 'resolved', summary: whyResolved(resolution), rank: 0 };
  return { ...resolved, ...scheduleOf(resolved, now.watches) };
}

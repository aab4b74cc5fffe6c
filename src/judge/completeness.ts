// Which jobs and runs bear on a question, and which of them we lack. It changes with every poll, so it is never stored.

import { firstOfEach, groupBy } from '../model/group-by.js';
import type { RunRef, RunResult } from '../model/run.js';
import { mainBranchOf } from '../model/run.js';
import { MIN_BREAKAGE_LENGTH, WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { HOUR, MINUTE } from '../model/time.js';
import type { JobWatch, RecordedRun } from '../model/watch.js';
import { compareText } from './execution.js';
import { isBehind, isStale, watchOf } from './watch.js';

/** Why a question's runs are not all in hand. */
export type Gap = { job: string } & (
  | { kind: 'unread' | 'partial' | 'running' | 'aborted'; run: RecordedRun }
  /** The job's runs have not been looked for since then, or ever. */
  | { kind: 'stale'; since: Instant | null }
);

/** All that is known of how a repo's jobs were read. */
export type RepoRecord = {
  watches: readonly JobWatch[];
  /** The recent runs that are unread or read in part. */
  unread: readonly RecordedRun[];
  /** The latest few runs of each job that has such a run, or that has not been listed lately. They tell what it tests. */
  latest: readonly RecordedRun[];
  now: Instant;
};

/** A run with a result, be it read whole or in part. */
export type FinishedRun = RecordedRun & RunRef & { result: RunResult };

export type JobResult<Run = RecordedRun> = {
  job: string;
  /** Its newest run of its newest commit. */
  latest: Run;
  /** The newest such that has a result. */
  decisive: (Run & FinishedRun) | null;
  /** For a PR: the red runs of that commit before the decisive one, since the job last passed. */
  earlier?: FinishedRun[];
};

export type Completeness<Run = RecordedRun> = { jobs: JobResult<Run>[]; gaps: Gap[] };

/** A run of merged code, with the time when any job first tested its commit on its branch. */
export type MergedRun = RecordedRun & { firstTestedAt: Instant };

/** The jobs of one push mostly start within the first of these times, and nearly always within the second. */
const STARTING_TIME = 10 * MINUTE;
const SAME_PUSH = 2 * HOUR;
/** A run of merged code that has gone on for longer may never end. */
const USUAL_RUN = 12 * HOUR;

const hasResult = <Run extends RecordedRun>(run: Run): run is Run & FinishedRun =>
  run.result !== null && run.result !== 'aborted';
const passed = ({ result }: RecordedRun): boolean => result === 'success';
const isOfPull = ({ type }: RecordedRun): boolean => type === 'presubmit' || type === 'batch';
const isLacking = ({ knowledge }: RecordedRun): boolean => knowledge === 'unread' || knowledge === 'partial';
const newestFirst = (a: RecordedRun, b: RecordedRun): number => b.startedAt - a.startedAt || b.id - a.id;
const firstAt = (newestFirst: readonly RecordedRun[]): Instant => newestFirst.at(-1)?.startedAt ?? 0;
const byJob = <Run extends RecordedRun>(runs: readonly Run[]): [string, Run[]][] =>
  [...groupBy(runs, ({ job }) => job)].sort(([a], [b]) => compareText(a, b));

function sinceLastPass(newestFirst: readonly RecordedRun[]): RecordedRun[] {
  const lastPass = newestFirst.findIndex(passed);
  return newestFirst.slice(0, lastPass === -1 ? undefined : lastPass);
}

function gapOf(run: RecordedRun): Gap {
  const { knowledge, job } = run;
  return { job, run, kind: knowledge === 'read' || knowledge === 'lost' ? 'aborted' : knowledge };
}

/** Whether it is a run of the job, or a bundle that may hold one. */
const mayBeOf = (run: RecordedRun, job: string, { watches }: RepoRecord): boolean =>
  run.job === job || run.job === watchOf(job, watches).feed;

/** Whether a job may run this kind of code. One with no run that tells may run anything. */
function mayTest(job: string, { latest }: RepoRecord, kind: 'pulls' | 'merged', branch: string | null): boolean {
  const typed = latest.filter((run) => run.job === job && run.type !== null);
  const placed = typed.filter((run) => run.branch !== null);
  const isOnBranch = branch === null || placed.length === 0 || placed.some((run) => run.branch === branch);
  return isOnBranch && (typed.length === 0 || typed.some((run) => isOfPull(run) === (kind === 'pulls')));
}

/** Whether a run whose commit we do not know may be of this kind of code. */
function mayBe(run: RecordedRun, record: RepoRecord, kind: 'pulls' | 'merged', branch: string | null): boolean {
  if (run.type !== null && isOfPull(run) !== (kind === 'pulls')) return false;
  if (run.branch !== null) return branch === null || run.branch === branch;
  return mayTest(run.job, record, kind, branch);
}

/** Events say nothing of one job's silence, so such a job is as current as the last that we heard of any. */
function listingOf(job: string, { watches, now }: RepoRecord): { until: Instant | null; isStale: boolean } {
  const watch = watchOf(job, watches);
  if (watch.configured || watch.listedUntil !== null)
    return { until: watch.listedUntil, isStale: isBehind(watch, now) };
  const until = Math.max(0, ...watches.map(({ lastRunAt }) => lastRunAt ?? 0)) || null;
  return { until, isStale: isStale(until, false, now) };
}

/** Those of the jobs that may have had runs which we have not looked for. */
function staleAmong(jobs: Iterable<string>, record: RepoRecord): Gap[] {
  return [...new Set(jobs)].sort().flatMap((job): Gap[] => {
    const { until, isStale } = listingOf(job, record);
    return isStale ? [{ kind: 'stale', job, since: until }] : [];
  });
}

/** The polled jobs that may run such code, but for those that were seen to stay idle for a whole window. */
function liveJobs(record: RepoRecord, kind: 'pulls' | 'merged', branch: string | null): string[] {
  return record.watches
    .filter(({ configured, listedUntil, lastRunAt }) => configured && (listedUntil ?? 0) - (lastRunAt ?? 0) <= WINDOW)
    .map(({ job }) => job)
    .filter((job) => mayTest(job, record, kind, branch));
}

/**
 * Commits are ordered by when they were first tested, so an unread run may hide that the "newest" is only a re-run.
 * Returns such a run if it matters: a commit that may then be the newest is red. `commits` are newest first.
 */
function hidingFirstRun(commits: readonly RecordedRun[][], unplaced: readonly RecordedRun[]): RecordedRun[] {
  return commits.flatMap((runs, newer) => {
    const isRed = byJob(runs).some(([, ofJob]) => ofJob.find(hasResult)?.result === 'failure');
    const earlier = unplaced.filter(({ startedAt }) => startedAt < firstAt(runs) && startedAt > firstAt(runs) - WINDOW);
    return isRed && newer > 0 && earlier.length >= newer ? earlier.slice(0, 1) : [];
  });
}

/** One gap for each job and kind: the first. */
const distinct = (gaps: Gap[]): Gap[] => firstOfEach(gaps, ({ job, kind }) => `${kind} ${job}`);

/** A PR's runs by commit. The commit that was first tested last comes first. */
function byHead(ofPull: readonly RecordedRun[]): RecordedRun[][] {
  const heads = groupBy(ofPull.toSorted(newestFirst), ({ pulls }) => pulls[0]?.sha);
  return [...heads.values()].sort((a, b) => firstAt(b) - firstAt(a));
}

/** Whether an earlier commit was tested after the newest. Runs do not tell such a re-run from a push back to it. */
export function mayBePushedBack(ofPull: readonly RecordedRun[]): boolean {
  const [newest = [], ...earlier] = byHead(ofPull);
  return earlier.flat().some(({ startedAt }) => startedAt > firstAt(newest));
}

/**
 * A PR's head, each job's result on it, and what is missing. `ofPull` are all of its runs whose head is known.
 * The head is the newest commit, unless the code host has `shown` another that was tested.
 */
export function completenessOfPull(
  number: number,
  ofPull: readonly RecordedRun[],
  record: RepoRecord,
  shown: string | null = null,
): Completeness & { head: string | null } {
  const onShown = ofPull.filter(({ pulls }) => pulls[0]?.sha === shown);
  const heads = byHead(onShown.length > 0 ? onShown : ofPull);
  const [onHead = []] = heads;
  const branch = onHead[0]?.branch ?? null;
  const unplaced = record.unread
    .filter((run) => run.pulls.length === 0 && run.type !== 'batch' && run.knowledge === 'unread')
    .filter((run) => (run.pr === null ? ofPull.length > 0 && mayBe(run, record, 'pulls', branch) : run.pr === number));
  // One of this PR may be of any head since the one before. One that may be of any PR must fit this push.
  const earliest = ({ pr }: RecordedRun): Instant =>
    pr === null ? firstAt(onHead) - SAME_PUSH : firstAt(heads[1] ?? []);
  const mayBeOnHead = unplaced.filter((run) => run.startedAt >= earliest(run));

  const jobs = byJob([...onHead, ...mayBeOnHead.filter(({ pr }) => pr === number)].sort(newestFirst));
  const gaps = jobs.flatMap(([, runs]) => {
    const isOpen = (run: RecordedRun, index: number): boolean =>
      isLacking(run) || (index === 0 && (run.knowledge === 'running' || !runs.some(hasResult)));
    return sinceLastPass(runs).filter(isOpen).map(gapOf);
  });
  // One that came after this push may be of a newer head, and then no pass of this one counts.
  const isSuperseded = ({ job, startedAt }: RecordedRun): boolean =>
    startedAt < firstAt(onHead) + STARTING_TIME &&
    onHead.some((other) => other.job === job && other.startedAt > startedAt && passed(other));
  return {
    head: onHead[0]?.pulls[0]?.sha ?? null,
    jobs: jobs.flatMap(([job, runs]) => {
      const earlier = sinceLastPass(runs).filter(hasResult).slice(1);
      return runs[0] ? { job, latest: runs[0], decisive: runs.find(hasResult) ?? null, earlier } : [];
    }),
    gaps: distinct([
      ...gaps,
      ...[...mayBeOnHead.filter((run) => !isSuperseded(run)), ...hidingFirstRun(heads, unplaced)].map(gapOf),
      ...staleAmong([...jobs.map(([job]) => job), ...liveJobs(record, 'pulls', branch)], record),
    ]),
  };
}

const lastTested = (runs: readonly MergedRun[]): Instant =>
  runs.reduce((last, run) => Math.max(last, run.startedAt), 0);

/**
 * A job is retired once its branch has been tested for a whole window without it. A postsubmit only waits for the
 * next commit, so its time counts from then. Time in which it was not listed does not count.
 */
function isRetired(last: MergedRun, onBranch: readonly MergedRun[], record: RepoRecord): boolean {
  const newer = onBranch.filter(({ firstTestedAt }) => firstTestedAt > last.firstTestedAt);
  const dueAt = last.type === 'postsubmit' ? Math.min(...newer.map(({ firstTestedAt }) => firstTestedAt)) : 0;
  const { configured, listedUntil } = watchOf(last.job, record.watches);
  const testedUntil = lastTested(onBranch);
  return Math.min(testedUntil, configured ? (listedUntil ?? 0) : Infinity) - Math.max(last.startedAt, dueAt) > WINDOW;
}

/** Unread runs that may hide a breakage: one job, or all together, has not passed twice in as many runs as make one. */
function hidingBreakage(record: RepoRecord, branch: string | null): RecordedRun[] {
  const isOnBranch = (run: RecordedRun): boolean =>
    mayBe(run, record, 'pulls', branch) || mayBe(run, record, 'merged', branch);
  const all = record.latest.filter((run) => (hasResult(run) || isLacking(run)) && isOnBranch(run)).sort(newestFirst);
  return [all, ...groupBy(all, ({ job }) => job).values()].flatMap((runs) => {
    const since = runs.slice(0, runs.flatMap((run, index) => (passed(run) ? index : []))[1]);
    const isLong = since.filter((run) => !passed(run)).length >= MIN_BREAKAGE_LENGTH;
    return isLong ? since.filter((run) => isLacking(run) && run.startedAt > record.now - WINDOW) : [];
  });
}

/** A run whose files name no branch is of its job's, if that has only one. */
function withBranches(merged: readonly MergedRun[]): MergedRun[] {
  return byJob(merged).flatMap(([, runs]) => {
    const [only, ...others] = new Set(runs.flatMap(({ branch }) => branch ?? []));
    return only && others.length === 0 ? runs.map((run) => ({ ...run, branch: only })) : runs;
  });
}

/**
 * Each job's result on the merged code of a branch, or of all branches if that is null, and what is missing.
 * `ofRepo` are its latest runs of merged code. One that is still going leaves the last result standing.
 */
export function completenessOfBranch(
  branch: string | null,
  ofRepo: readonly MergedRun[],
  record: RepoRecord,
): Completeness<MergedRun> {
  const merged = withBranches(ofRepo).filter((run) => branch === null || run.branch === branch);
  const unplaced = record.unread
    .filter((run) => run.knowledge === 'unread' && !ofRepo.some(({ id }) => id === run.id))
    .filter((run) => run.base === null && mayBe(run, record, 'merged', branch))
    .sort(newestFirst);
  const jobs: JobResult<MergedRun>[] = [];
  const lacking: RecordedRun[] = [];
  const branches = groupBy(merged, (run) => run.branch);
  const testedUntil = lastTested(merged);
  const main = mainBranchOf([...branches.keys()].filter((name) => name !== null));
  for (const [name, onBranch] of branches) {
    const isDormant = name !== main && testedUntil - lastTested(onBranch) > WINDOW;
    const ended = onBranch.filter((run) => run.knowledge !== 'running' || record.now - run.startedAt > USUAL_RUN);
    for (const [job, runs] of byJob(ended.sort((a, b) => b.firstTestedAt - a.firstTestedAt || newestFirst(a, b)))) {
      const [latest] = runs;
      const lastToRun = runs.toSorted(newestFirst)[0];
      if (!latest || !lastToRun || isRetired({ ...latest, startedAt: lastToRun.startedAt }, onBranch, record)) continue;
      const commits = [...groupBy(runs, ({ firstTestedAt }) => firstTestedAt).values()];
      const decisive = runs.find(hasResult) ?? null;
      // A question about the whole repo passes over a branch that is no longer tested, unless that was left red.
      if (isDormant && (!decisive || passed(decisive) || !watchOf(job, record.watches).configured)) continue;
      const isAborted = !commits[0]?.some(hasResult);
      jobs.push({ job, latest, decisive });
      lacking.push(
        ...runs.slice(0, decisive ? runs.indexOf(decisive) : undefined).filter((run) => isLacking(run) || isAborted),
        ...hidingFirstRun(
          commits,
          unplaced.filter((run) => mayBeOf(run, job, record)),
        ),
      );
    }
  }
  // One from before a job's newest commit was first tested cannot be its latest.
  const mayBeLatest = (run: RecordedRun): boolean => {
    const results = jobs.filter(({ job }) => mayBeOf(run, job, record)).map(({ latest }) => latest);
    if (results.length === 0) return run.startedAt > record.now - WINDOW;
    return results.some(
      ({ firstTestedAt, startedAt, type }) => run.startedAt > (type === 'periodic' ? startedAt : firstTestedAt),
    );
  };
  const bearing = [
    ...jobs.map(({ job }) => job),
    ...liveJobs(record, 'merged', branch),
    ...liveJobs(record, 'pulls', branch),
  ];
  return {
    jobs,
    gaps: distinct([
      ...[...unplaced.filter(mayBeLatest), ...lacking, ...hidingBreakage(record, branch)].map(gapOf),
      ...staleAmong(bearing, record),
    ]),
  };
}

/** What is missing of these jobs' runs since then. Any of those may hold a failure. */
export function completenessOfJobs(jobs: readonly string[], since: Instant, record: RepoRecord): Gap[] {
  const lacking = record.unread.filter(
    (run) => run.startedAt >= since && jobs.some((job) => mayBeOf(run, job, record)),
  );
  return distinct([...lacking.sort(newestFirst).map(gapOf), ...staleAmong(jobs, record)]);
}

export function completenessOfRun(run: RecordedRun): Completeness {
  const decisive = hasResult(run) ? run : null;
  return { jobs: [{ job: run.job, latest: run, decisive }], gaps: decisive && !isLacking(run) ? [] : [gapOf(run)] };
}

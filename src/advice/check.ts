import { headline } from '../group/headline.js';
import type { Completeness, FinishedRun } from '../judge/completeness.js';
import { firstOfEach } from '../model/group-by.js';
import type { Attribution, BriefJudgement } from '../model/judgement.js';
import type { RunRef } from '../model/run.js';
import { isSuiteNode } from '../model/test.js';
import type { RecordedRun } from '../model/watch.js';
import type { Classification, FailureStanding, Origin } from './classify.js';
import { classify, STANDINGS } from './classify.js';
import type { FlakeNote, Text } from './document.js';
import { commitOf, quote, text } from './document.js';
import type { Answered } from './doubts.js';
import { answered, describeGaps } from './doubts.js';
import type { PullFix } from './pull-fixes.js';

/** `retest`: only known flakes failed. `wait`: a breakage stands in the way. `investigate`: anything else. */
export const JOB_ADVICE = ['investigate', 'wait', 'retest'] as const;
export type JobAdvice = (typeof JOB_ADVICE)[number];

/** `unread`: its files could not be read, so it may have ended either way. */
export const JOB_STATES = ['failed', 'running', 'unread', 'aborted', 'passed'] as const;
export type JobState = (typeof JOB_STATES)[number];

export type KnownFlake = BriefJudgement & FlakeNote;

/** A failure in a file, or one run's failures of one cause. */
export type FailureInQuestion = {
  /** The first of its tests. Null when a run failed with no test to blame, or the test is `nameless`. */
  test: string | null;
  otherTests: number;
  location: string | null;
  message: string;
  passedOnRetry: boolean;
  nameless: boolean;
  flake: KnownFlake | 'ignored' | null;
};

export type CheckedFailure = Omit<FailureInQuestion, 'flake'> & {
  standing: FailureStanding;
  why: Text;
  job: string | null;
  headline: string;
  /** It needs a person: no rerun and no wait is known to cure it. */
  isNew: boolean;
  flake: KnownFlake | null;
};

/** `command` runs it again. Its failures are empty after a merge conflict. */
export type FailedJob = {
  job: string;
  run: RunRef;
  advice: JobAdvice;
  command: string;
  conflict: boolean;
  failures: CheckedFailure[];
};

/** Which failures of a PR, a run or some files are known. The answer is yes if all are. */
export type Check = Answered & {
  repo: string;
  pull: number | null;
  /** The commit of the PR that the answer is about. */
  head: string | null;
  /** False only on a yes. */
  hasNew: boolean;
  /** The most urgent first. */
  failures: CheckedFailure[];
  /** Each job's very latest run, those that need attention first. */
  jobs: { job: string; run: RecordedRun; state: JobState }[];
  /** These two go by each job's latest run that has a result. */
  failed: FailedJob[];
  passed: string[];
  /** What reruns the jobs that only known flakes failed, and that are not running again already. */
  retest: string[];
  /** The tests that only this PR has, and that failed and then passed on its head. They are among `failures`. */
  addedFlakes: CheckedFailure[];
  fixes: PullFix[];
};

const urgentFirst = (a: CheckedFailure, b: CheckedFailure): number =>
  Number(b.isNew) - Number(a.isNew) || STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing);

export function checkFailure(failure: FailureInQuestion, origin: Origin): CheckedFailure {
  const { flake, message, passedOnRetry } = failure;
  const { standing, why } = classify(flake, origin);
  return {
    ...{ ...failure, standing, why },
    job: 'run' in origin ? origin.run.job : null,
    headline: headline(message),
    isNew: ['new', 'repeated', 'unknown'].includes(standing) && !passedOnRetry,
    flake: flake === 'ignored' ? null : flake,
  };
}

export const subjectOf = ({ test, nameless }: CheckedFailure): Text =>
  test === null ? (nameless ? 'a test that is not named' : 'the job itself') : quote(test);

function conclude(
  failures: CheckedFailure[],
  doubts: Text[],
  hasConflict: boolean,
): Answered & Pick<Check, 'failures' | 'hasNew'> {
  const open = failures.filter(({ isNew }) => isNew);
  const untold = open.filter(({ standing }) => standing === 'unknown');
  const result = answered(hasConflict || open.length > untold.length, [
    ...doubts,
    ...untold.map((failure) => text`Whether the failure of ${subjectOf(failure)} is known: ${failure.why}`),
  ]);
  return { ...result, failures: failures.toSorted(urgentFirst), hasNew: result.answer !== 'yes' };
}

/** `doubts` say what the files lack. */
export function checkFiles(repo: string, failures: CheckedFailure[], doubts: Text[]): Check {
  return {
    repo,
    pull: null,
    head: null,
    jobs: [],
    failed: [],
    passed: [],
    retest: [],
    addedFlakes: [],
    fixes: [],
    ...conclude(failures, doubts, false),
  };
}

/** The commit that GitHub shows a PR at, or why it did not say. */
export type ShownHead = { head: string | null; error?: string };

/** A failure on a PR's head of a test that has run nowhere else. */
export type UnmergedFailure = Pick<FailureInQuestion, 'location' | 'message' | 'passedOnRetry'> & {
  test: string;
  flake: KnownFlake;
  runId: number;
  attribution: Attribution | null;
};

export type RunsToCheck = Pick<Check, 'repo' | 'pull' | 'head'> &
  Completeness & {
    shown?: ShownHead | undefined;
    /** Of the jobs' decisive and earlier runs. */
    causes: (FailureInQuestion & { runId: number; attribution: Attribution | null })[];
    /** Newest first. */
    unmerged?: (UnmergedFailure & { job: string })[];
    fixes?: PullFix[];
    commandOf: (run: FinishedRun) => string;
  };

const UNEXPLAINED: FailureInQuestion = {
  ...{ test: null, otherTests: 0, location: null, passedOnRetry: false, nameless: false, flake: null },
  message: 'The job failed, and its files do not say why.',
};

/** A rerun that fails in its set-up never gets as far as an earlier run did, so what was new in that one still stands open. */
function maskedBy(run: FinishedRun, { jobs, causes }: RunsToCheck): CheckedFailure[] {
  const ofRun = ({ id }: RunRef): RunsToCheck['causes'] => causes.filter(({ runId }) => runId === id);
  if (!ofRun(run).some(({ test }) => test === null || isSuiteNode(test))) return [];
  const earlier = jobs.find(({ job }) => job === run.job)?.earlier ?? [];
  const found = [run, ...earlier].flatMap((each) =>
    ofRun(each).map((cause) => ({ each, ...checkFailure(cause, { run: each, attribution: cause.attribution }) })),
  );
  const why = 'It failed an earlier run of this commit, and the latest may have ended before that point.';
  return firstOfEach(found, ({ flake, message }) => flake?.id ?? message).flatMap(({ each, ...failure }) =>
    each !== run && failure.isNew ? { ...failure, standing: 'unknown', why } : [],
  );
}

function checkJob(run: FinishedRun, runs: RunsToCheck): FailedJob {
  const { causes, gaps, commandOf } = runs;
  const conflict = run.result === 'conflict';
  const isWhole = !gaps.some(({ job, kind }) => job === run.job && (kind === 'unread' || kind === 'partial'));
  const own = causes.filter(({ runId }) => runId === run.id);
  const failures = (
    own.length > 0 || conflict || run.knowledge === 'partial' ? own : [{ ...UNEXPLAINED, attribution: null }]
  )
    .map((cause) => checkFailure(cause, { run, attribution: cause.attribution }))
    .concat(maskedBy(run, runs))
    .sort(urgentFirst);
  const isExcused =
    isWhole && !conflict && failures.every(({ standing }) => standing === 'flaky' || standing === 'broken');
  const advice = failures.some(({ standing }) => standing === 'broken') ? 'wait' : 'retest';
  return { job: run.job, run, advice: isExcused ? advice : 'investigate', command: commandOf(run), conflict, failures };
}

function stateOf({ knowledge, result }: RecordedRun): JobState {
  if (knowledge === 'running' || knowledge === 'unread') return knowledge;
  if (result === null || result === 'aborted') return 'aborted';
  return result === 'success' ? 'passed' : 'failed';
}

function doubtsOfHead({ repo, head, shown }: RunsToCheck): Text[] {
  if (shown?.error !== undefined)
    return [
      text`An earlier commit was tested again, and GitHub did not say which commit the PR is at: ${quote(shown.error)}.`,
    ];
  if (!shown?.head || shown.head === head) return [];
  return [text`GitHub shows the PR at ${commitOf(repo, shown.head)}, and no run of that commit is known.`];
}

const ADDED_FLAKE: Classification = {
  standing: 'new',
  why: 'It has run only in this PR, and it both failed and passed on this commit.',
};

/** A green retest must not hide that the PR brings a flaky test. One that is still red is listed under its job. */
function addedFlakesOf({ unmerged = [] }: RunsToCheck, passed: string[], red: CheckedFailure[]): CheckedFailure[] {
  const flaked = unmerged.filter(
    ({ attribution, passedOnRetry, job }) => attribution === 'proven' || passedOnRetry || passed.includes(job),
  );
  return firstOfEach(flaked, ({ flake }) => flake.id)
    .filter(({ flake }) => !red.some((each) => each.flake?.id === flake.id))
    .map((failure) => ({
      ...failure,
      ...ADDED_FLAKE,
      headline: headline(failure.message),
      isNew: true,
      otherTests: 0,
      nameless: false,
    }));
}

export function checkRuns(runs: RunsToCheck): Check {
  const { repo, pull, head, gaps } = runs;
  const jobs = runs.jobs
    .map(({ job, latest }) => ({ job, run: latest, state: stateOf(latest) }))
    .sort((a, b) => JOB_STATES.indexOf(a.state) - JOB_STATES.indexOf(b.state));
  const decisive = runs.jobs.flatMap(({ decisive }) => decisive ?? []);
  const failed = decisive.filter(({ result }) => result !== 'success').map((run) => checkJob(run, runs));
  const isRunning = (name: string): boolean => jobs.some(({ job, state }) => job === name && state === 'running');
  const retest = failed
    .filter(({ job, advice }) => advice === 'retest' && !isRunning(job))
    .map(({ command }) => command);
  const passed = decisive.filter(({ result }) => result === 'success').map(({ job }) => job);
  const red = failed.flatMap(({ failures }) => failures);
  const addedFlakes = addedFlakesOf(runs, passed, red);
  return {
    ...{ repo, pull, head, jobs, failed, passed, addedFlakes, fixes: runs.fixes ?? [] },
    retest: [...new Set(retest)],
    ...conclude(
      [...red, ...addedFlakes],
      [...doubtsOfHead(runs), ...describeGaps(gaps)],
      failed.some(({ conflict }) => conflict),
    ),
  };
}

import { headline } from '../group/headline.js';
import type { IssueLink } from '../model/issue.js';
import type { Judgement, Rate, Verdict } from '../model/judgement.js';
import type { RunRef, RunResult } from '../model/run.js';
import { type RunSource, sourceOf } from '../model/source.js';
import type { Instant } from '../model/time.js';

/**
 * - `flaky`: a known flake, or a breakage that has ended. A rerun should pass.
 * - `broken`: it fails without this PR too, and will again.
 * - `repeated`: a known flake, but it failed on this head more often in a row than its rate explains.
 * - `new`: nothing shows that it fails without this PR.
 * - `ignored`: a rule of the configuration ignores it.
 */
export const PULL_STANDINGS = ['new', 'repeated', 'broken', 'flaky', 'ignored'] as const;
export type PullStanding = (typeof PULL_STANDINGS)[number];

/** `retest`: only known flakes failed. `wait`: a breakage stands in the way. `investigate`: anything else. */
export const PULL_ADVICE = ['investigate', 'wait', 'retest'] as const;
export type PullAdvice = (typeof PULL_ADVICE)[number];

/** The failures of one run that share a cause. */
export type PullFailure = {
  standing: PullStanding;
  /** The first of its tests. Null when the job failed with no test to blame. */
  test: string | null;
  /** How many more tests of the run failed from this cause. */
  otherTests: number;
  location: string | null;
  headline: string;
  flake: {
    id: string;
    verdict: Verdict | null;
    rate: Rate | null;
    windowDays: number | null;
    issue: IssueLink | null;
  } | null;
};

export type PullJob = {
  job: string;
  run: RunRef;
  advice: PullAdvice;
  /** The command that runs it again. */
  command: string;
  /** Those that need a person come first. Empty after a merge conflict. */
  failures: PullFailure[];
  conflict: boolean;
};

/** `unread`: its files could not be read, so it may have ended either way. */
export const JOB_STATES = ['failed', 'running', 'unread', 'aborted', 'passed'] as const;
export type JobState = (typeof JOB_STATES)[number];

export type LatestRun = { job: string; runId: number; startedAt: Instant; state: JobState };

/** How a PR's latest head stands. `passed` and `failed` go by each job's latest run that has a result. */
export type PullReport = {
  repo: string;
  number: number;
  head: string;
  /** Each job's very latest run, those that need attention first. */
  jobs: LatestRun[];
  passed: string[];
  failed: PullJob[];
  /** The commands of the jobs that only known flakes failed, and that are not running again already. */
  retest: string[];
};

/** With no `result`, it has not been read and has no `finishedAt`. */
export type PullRun = { run: RunRef; result: RunResult | null; isRunning: boolean; rerunCommand: string | null };

/** One run's failures of one flake. */
export type PullCause = {
  runId: number;
  flakeId: string | null;
  test: string | null;
  tests: number;
  location: string | null;
  message: string;
};

export type PullEvidence = {
  repo: string;
  number: number;
  head: string;
  /** The head's presubmit runs, newest first. */
  runs: PullRun[];
  causes: PullCause[];
  sources: RunSource[];
  judgements: Map<string, Judgement>;
  issues: Map<string, IssueLink>;
};

const hasResult = ({ result }: PullRun): boolean => result !== null && result !== 'aborted';

/** Two failures in a row happen to any flake that is frequent enough to matter. */
const MIN_SUSPICIOUS_STREAK = 3;
const TOO_UNLIKELY = 0.001;

function isBrokenFor(run: RunRef, { verdict, breakage, occurrences }: Judgement): boolean {
  if (verdict !== 'broken' || !breakage) return false;
  // A run on another job that has been judged apart from the breakage has no part in it.
  const isApart = occurrences.some((each) => each.run.id === run.id && !each.inBreakage);
  return (
    breakage.jobs.includes(run.job) || (!isApart && !breakage.unsupported && breakage.firstBad.branch === run.branch)
  );
}

function standingOf(run: RunRef, judgement: Judgement | undefined, streak: number): PullStanding {
  if (!judgement || judgement.verdict === 'suspect' || judgement.onlyInPull !== null) return 'new';
  if (isBrokenFor(run, judgement)) return 'broken';
  const { occurrences, verdict, rate } = judgement;
  const here = occurrences.find((each) => each.run.id === run.id);
  // A breakage whose jobs were retired never ended, so nothing says that a rerun will pass.
  if (here?.inBreakage) return judgement.resolution?.kind === 'retired' ? 'new' : 'flaky';
  if (verdict !== 'flaky' && !occurrences.some(({ proof }) => proof)) return 'new';
  if (here?.blamedOnPull) return 'repeated';
  // A flake keeps only some of its occurrences, and the latest run may not have been judged yet.
  const rateElsewhere = Math.max(rate.failures - streak, 1) / Math.max(rate.executions - streak, 1);
  return streak >= MIN_SUSPICIOUS_STREAK && rateElsewhere ** streak < TOO_UNLIKELY ? 'repeated' : 'flaky';
}

function adviceOn(failures: PullFailure[]): PullAdvice {
  const standings = new Set(failures.map(({ standing }) => standing));
  if (standings.size === 0 || [...standings].some((each) => each !== 'flaky' && each !== 'broken'))
    return 'investigate';
  return standings.has('broken') ? 'wait' : 'retest';
}

function describeFailure(cause: PullCause, run: RunRef, evidence: PullEvidence): PullFailure {
  const { flakeId, test, location } = cause;
  const facts = { test, otherTests: cause.tests - 1, location, headline: headline(cause.message) };
  if (flakeId === null) return { ...facts, standing: 'ignored', flake: null };
  const hit = new Set(evidence.causes.filter((each) => each.flakeId === flakeId).map(({ runId }) => runId));
  const attempts = evidence.runs.filter((each) => each.run.job === run.job && hasResult(each));
  const streak = [...attempts.map((each) => hit.has(each.run.id)), false].indexOf(false);
  const judgement = evidence.judgements.get(flakeId);
  return {
    ...facts,
    standing: standingOf(run, judgement, streak),
    flake: {
      id: flakeId,
      verdict: judgement?.verdict ?? null,
      rate: judgement?.rate ?? null,
      windowDays: judgement?.windowDays ?? null,
      issue: evidence.issues.get(flakeId) ?? null,
    },
  };
}

function describeJob(latest: PullRun, evidence: PullEvidence): PullJob {
  const { run, result } = latest;
  const failures = evidence.causes
    .filter(({ runId }) => runId === run.id)
    .map((cause) => describeFailure(cause, run, evidence))
    .sort((a, b) => PULL_STANDINGS.indexOf(a.standing) - PULL_STANDINGS.indexOf(b.standing));
  const conflict = result === 'conflict';
  return {
    job: run.job,
    run,
    advice: adviceOn(failures),
    command: sourceOf(evidence.sources, run).rerun(run, latest.rerunCommand).text,
    failures,
    conflict,
  };
}

function stateOf({ result, isRunning }: PullRun): JobState {
  if (result === null) return isRunning ? 'running' : 'unread';
  if (result === 'aborted') return 'aborted';
  return result === 'success' ? 'passed' : 'failed';
}

/** By the job's name. `runs` are newest first. */
function latestOfEachJob(runs: PullRun[]): PullRun[] {
  const latest = new Map(runs.toReversed().map((each) => [each.run.job, each]));
  return [...latest.values()].sort((a, b) => (a.run.job < b.run.job ? -1 : 1));
}

export function buildPullReport(evidence: PullEvidence): PullReport {
  const jobs = latestOfEachJob(evidence.runs)
    .map((each) => ({ job: each.run.job, runId: each.run.id, startedAt: each.run.startedAt, state: stateOf(each) }))
    .sort((a, b) => JOB_STATES.indexOf(a.state) - JOB_STATES.indexOf(b.state));
  const running = new Set(jobs.filter(({ state }) => state === 'running').map(({ job }) => job));
  const latest = latestOfEachJob(evidence.runs.filter(hasResult));
  const failed = latest.filter(({ result }) => result !== 'success').map((each) => describeJob(each, evidence));
  return {
    repo: evidence.repo,
    number: evidence.number,
    head: evidence.head,
    jobs,
    passed: latest.filter(({ result }) => result === 'success').map(({ run }) => run.job),
    failed,
    retest: [
      ...new Set(
        failed.filter(({ job, advice }) => advice === 'retest' && !running.has(job)).map(({ command }) => command),
      ),
    ],
  };
}

/** Completes "To rerun…, ". A repo may have both Prow, which takes comments, and Actions, which has a button. */
export function howToGive(commands: string[]): string {
  const comments = commands.filter((command) => command.startsWith('/')).length;
  if (comments === commands.length) return 'comment';
  const onActions = 'press “Re-run failed jobs” on the run’s page, or run';
  return comments === 0 ? onActions : `comment the lines that start with a slash. For the others, ${onActions}`;
}

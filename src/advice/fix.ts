import type { LinkedIssue } from '../issues/actions.js';
import { standingKey } from '../issues/lifecycle.js';
import { byTime, type Execution, groupBy, type Runs, showed } from '../judge/execution.js';
import { progressOf } from '../judge/resolution.js';
import type { Closing, Fix, IssueLink } from '../model/issue.js';
import type { Judgement, Occurrence } from '../model/judgement.js';
import { count, day, listOf } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import { DAY, type Instant } from '../model/time.js';

/** What the tracker says of one of a flake's issues. `recurredAt` is when we reopened or replaced it. */
export type Ending = { fix: Fix | null; closing: Closing | null; closedAt: Instant | null; recurredAt: Instant | null };

export type Tested = Pick<RunRef, 'branch' | 'base'>;

export const hasEnded = ({ link, issue }: LinkedIssue): boolean =>
  !link.retired && !issue.gone && (issue.state === 'closed' || issue.fix !== null || link.recurredAt !== null);

type Failing = Pick<Judgement, 'verdict' | 'occurrences'>;
export type Aftermath = Pick<IssueLink, 'recurredAt' | 'needsBackport'> & { fix: Fix | null; failedWithFix: RunRef[] };

/** The failures that cannot be a PR's own fault, newest first. */
export function trustedFailures({ occurrences }: Pick<Judgement, 'occurrences'>): RunRef[] {
  const isTrusted = ({ run, proof, inBreakage, blamedOnPull }: Occurrence): boolean =>
    !blamedOnPull && (proof !== null || inBreakage || run.pulls.length === 0);
  return occurrences.filter(isTrusted).map(({ run }) => run);
}

export function branchesOf({ occurrences }: Pick<Judgement, 'occurrences'>): string[] {
  return [...new Set(occurrences.flatMap(({ run }) => run.branch ?? []))];
}

const isKnownToHold = (fix: Fix, run: Tested): boolean =>
  run.base === fix.commit || fix.standings[standingKey(run)] === 'contains';

export const hasReached = ({ standings }: Fix, branch: string | null): boolean =>
  Object.entries(standings).some(([key, standing]) => standing === 'contains' && key.startsWith(`${branch}@`));

function branchesLacking(fix: Fix, failures: RunRef[]): string[] {
  const compared = failures.filter((run) => run.startedAt > fix.at && fix.standings[standingKey(run)]);
  return [...groupBy(compared, ({ branch }) => branch)]
    .flatMap(([branch, [newest]]) => {
      const isUnported = newest && fix.standings[standingKey(newest)] === 'unported';
      return branch !== null && isUnported && !hasReached(fix, branch) ? branch : [];
    })
    .sort();
}

const latest = (times: (Instant | null)[]): Instant => Math.max(0, ...times.map((time) => time ?? 0));

/**
 * What became of a flake after its issues were closed. It goes by the last closing: a fix is undone by one failure on
 * code that holds it, and a closing without one by `minFailures` later failures.
 */
export function aftermathOf(judgement: Failing, endings: Ending[], minFailures: number): Aftermath {
  const failures = trustedFailures(judgement);
  const [fix = null] = endings.flatMap((ending) => ending.fix ?? []).sort((a, b) => b.at - a.at);
  const givenUpAt = latest(endings.map(({ closing, closedAt }) => (closing?.kind === 'other' ? closedAt : null)));
  // A reopening wipes the closing from the tracker, and old failures leave the judgement.
  const recorded = latest(endings.map(({ recurredAt }) => recurredAt));
  const remembered = recorded > Math.max(fix?.at ?? 0, givenUpAt) ? recorded : null;

  if (!fix || givenUpAt > fix.at) {
    const later = failures.filter(({ startedAt }) => givenUpAt > 0 && startedAt > givenUpAt);
    const recurredAt = later.at(-minFailures)?.startedAt ?? remembered;
    return { fix: null, failedWithFix: [], recurredAt, needsBackport: [] };
  }
  const failedWithFix = failures.filter((run) => isKnownToHold(fix, run));
  return {
    fix,
    failedWithFix,
    recurredAt: failedWithFix.at(-1)?.startedAt ?? remembered,
    needsBackport: judgement.verdict === 'resolved' ? [] : branchesLacking(fix, failures),
  };
}

/** A flake's runs from a window before its fix on, and the bases that any job has tested since the fix, oldest first. */
export type RunsAround = Partial<Pick<Runs, 'unsampled'>> & {
  executions: readonly Execution[];
  bases: readonly Tested[];
};

/**
 * The executions on code with the fix. A branch only moves forward, so a base that was first tested after one with
 * the fix has it too, unless the code host said otherwise.
 */
export function executionsWithFix(fix: Fix, { executions, bases }: RunsAround): Execution[] {
  const earlier = executions.filter(({ run }) => run.startedAt < fix.at).map(({ run }) => run);
  const holds = new Map(earlier.map((run) => [standingKey(run), isKnownToHold(fix, run)]));
  const reached = new Set<string | null>();
  for (const tested of bases) {
    const key = standingKey(tested);
    if (!holds.has(key))
      holds.set(key, isKnownToHold(fix, tested) || (reached.has(tested.branch) && !fix.standings[key]));
    if (holds.get(key)) reached.add(tested.branch);
  }
  return executions.filter(({ run }) => holds.get(standingKey(run)));
}

export const FIX_STATES = ['failed', 'needs-backport', 'held', 'waiting'] as const;

/** Did the fix work? */
export type FixOutcome = Pick<Aftermath, 'failedWithFix' | 'needsBackport'> & {
  state: (typeof FIX_STATES)[number];
  title: string;
  detail: string;
  commit: string;
  pull: number | null;
  at: Instant;
  /** Those on which a run is known to have had the fix. */
  branches: (string | null)[];
  /** Runs that held the fix and passed the test, since it last failed on such code. */
  cleanRuns: number;
  /** How many of those it takes. Null when no failure from before the fix is left to give a rate. */
  neededRuns: number | null;
  /** At the pace of the clean runs so far. */
  daysLeft: number | null;
};

type Progress = Pick<FixOutcome, 'cleanRuns' | 'neededRuns' | 'daysLeft'>;

/** The same bar as closes an issue: at the old rate, so many passes by luck are a chance in a hundred. */
function progressSince(fix: Fix, judgement: Failing, around: RunsAround, now: Instant): Progress {
  const blamed = new Set(judgement.occurrences.filter(({ blamedOnPull }) => blamedOnPull).map(({ run }) => run.id));
  const ran = around.executions.filter(
    (each) => (showed(each) || each.outcome === 'passed') && !blamed.has(each.run.id),
  );
  const before = ran.filter(({ run }) => run.startedAt < fix.at).sort(byTime);
  const neededRuns = before.some(showed) ? Math.max(1, progressOf(before, around.unsampled).passesNeeded) : null;
  const withFix = new Set(executionsWithFix(fix, around));
  const since = ran.filter((execution) => withFix.has(execution)).sort(byTime);
  const lastFailure = since.findLast(showed);
  const cleanRuns = since.length - 1 - since.findLastIndex(showed);
  const days = (now - (lastFailure?.run.startedAt ?? fix.at)) / DAY;
  const missing = Math.max(0, (neededRuns ?? 0) - cleanRuns);
  return {
    cleanRuns,
    neededRuns,
    daysLeft: missing > 0 && cleanRuns > 0 ? Math.ceil((missing * days) / cleanRuns) : null,
  };
}

const NUMBERS = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine'];

function describeProgress({ cleanRuns, neededRuns, daysLeft }: Progress): string {
  if (neededRuns === null) return `Clean runs with the fix: ${cleanRuns}. Its rate before is not known.`;
  const wait =
    daysLeft === null ? '' : `; about ${NUMBERS[daysLeft - 1] ?? daysLeft} more day${daysLeft > 1 ? 's' : ''}`;
  if (cleanRuns < neededRuns) return `Clean runs with the fix: ${cleanRuns} of ${neededRuns}${wait}.`;
  return `It has passed ${count(cleanRuns, 'run')} with the fix, and ${neededRuns} rule out luck.`;
}

export function fixOutcome(
  judgement: Failing & Pick<Judgement, 'lastSeen'>,
  { fix, failedWithFix, recurredAt, needsBackport }: Aftermath & { fix: Fix },
  around: RunsAround,
  now: Instant,
): FixOutcome {
  const progress = progressSince(fix, judgement, around, now);
  const withFix = executionsWithFix(fix, around);
  const branches = [...new Set(withFix.map(({ run }) => run.branch))];
  const facts = { commit: fix.commit, pull: fix.pull, at: fix.at, branches, failedWithFix, needsBackport, ...progress };
  const runs = describeProgress(progress);
  if (recurredAt !== null) {
    const title = judgement.verdict === 'resolved' ? 'It came back, then went quiet' : 'The fix did not hold';
    const detail = `It has failed on code that has the fix, and was last seen on ${day(judgement.lastSeen)}.`;
    return { ...facts, state: 'failed', title, detail };
  }
  if (needsBackport.length > 0) {
    const detail = `It still fails on ${listOf(needsBackport, 5)}, where the fix is missing. ${runs}`;
    return { ...facts, state: 'needs-backport', title: 'The fix needs a backport', detail };
  }
  const isUncompared = (run: RunRef): boolean => run.startedAt > fix.at && !fix.standings[standingKey(run)];
  const isInDoubt = trustedFailures(judgement).some(isUncompared);
  const isTrusted =
    progress.neededRuns === null ? judgement.verdict === 'resolved' : progress.cleanRuns >= progress.neededRuns;
  if (isTrusted && !isInDoubt) return { ...facts, state: 'held', title: 'The fix worked', detail: runs };
  if (isInDoubt || withFix.some(showed)) {
    const detail = `It failed again on ${day(judgement.lastSeen)}, but nothing proves a flake on code that has the fix. ${runs}`;
    return { ...facts, state: 'waiting', title: 'Not known yet whether the fix worked', detail };
  }
  return { ...facts, state: 'waiting', title: 'The fix holds so far', detail: runs };
}

/**
 * What the code host should be asked about next. One failure with the fix tells all about its branch. Of the bases,
 * only the first with the fix is needed.
 */
export function nextToCompare(fix: Fix, judgement: Failing, bases: readonly Tested[]): Tested[] {
  const failures = trustedFailures(judgement).filter(({ finishedAt }) => finishedAt > fix.at);
  const backOn = new Set(failures.filter((run) => isKnownToHold(fix, run)).map(({ branch }) => branch));
  const open = [
    ...failures.filter(({ branch }) => !backOn.has(branch)),
    ...bases.filter(({ branch }) => !hasReached(fix, branch)),
  ];
  return open.filter((each) => each.base !== null && !fix.standings[standingKey(each)]);
}

import { headline } from '../group/headline.js';
import { dashboardLink } from '../issues/text/citations.js';
import { code, commandFence, isInert } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import type { IssueLink } from '../model/issue.js';
import type { Judgement } from '../model/judgement.js';
import { bullets, clauses, count, listOf, paragraphs, words } from '../model/phrases.js';
import type { FailureToCheck } from './failures-to-check.js';
import { reportedIn } from './flake-note.js';
import { howToGive, PULL_STANDINGS, type PullFailure, type PullReport, type PullStanding } from './pull-report.js';

export type CheckedFailure = PullFailure & {
  job: string | null;
  /** It needs a person: no rerun and no wait is known to cure it. */
  isNew: boolean;
  passedOnRetry: boolean;
  nameless: boolean;
};

/** Which failures of a PR, or of some files, are known. */
export type Check = {
  repo: string;
  pull: number | null;
  /** Whether any failure is new, or the PR does not merge. */
  hasNew: boolean;
  /** New ones first. */
  failures: CheckedFailure[];
  /** These four are a PR's jobs, and the commands that rerun those that only flaked. */
  passed: string[];
  unfinished: string[];
  conflicts: string[];
  retest: string[];
};

/** A failure from a file, with the flake that it would join. */
export type Matched = {
  failure: FailureToCheck;
  isIgnored: boolean;
  flake: { id: string; judgement: Judgement; issue: IssueLink | null } | null;
};

const needsAPerson = (standing: PullStanding): boolean => standing === 'new' || standing === 'repeated';

function newFirst(a: CheckedFailure, b: CheckedFailure): number {
  return Number(b.isNew) - Number(a.isNew) || PULL_STANDINGS.indexOf(a.standing) - PULL_STANDINGS.indexOf(b.standing);
}

export function checkPull(report: PullReport): Check {
  const { repo, number, passed, failed, retest } = report;
  const unexplained: PullFailure = {
    ...{ standing: 'new', test: null, otherTests: 0, location: null, flake: null },
    headline: 'The job failed, and its files do not say why.',
  };
  const failures = failed.flatMap(({ job, conflict, failures }) =>
    (conflict || failures.length > 0 ? failures : [unexplained]).map((failure) => ({
      ...failure,
      job,
      isNew: needsAPerson(failure.standing),
      passedOnRetry: false,
      nameless: false,
    })),
  );
  const conflicts = failed.filter(({ conflict }) => conflict).map(({ job }) => job);
  const unfinished = report.jobs.filter(({ state }) => state !== 'passed' && state !== 'failed').map(({ job }) => job);
  const hasNew = conflicts.length > 0 || failures.some(({ isNew }) => isNew);
  return { repo, pull: number, hasNew, failures: failures.sort(newFirst), passed, unfinished, conflicts, retest };
}

/** Having been seen is not enough: a suspect may be the same author's last attempt. */
function standingOf({ failure, isIgnored, flake }: Matched, branch: string | null): PullStanding {
  if (isIgnored) return 'ignored';
  // A name alone does not say which of the test's failures this is.
  if (!flake || failure.message === '') return 'new';
  const { verdict, onlyInPull, breakage, occurrences } = flake.judgement;
  if (verdict === 'suspect' || onlyInPull !== null) return 'new';
  if (verdict === 'broken' && (branch === null || breakage?.firstBad.branch === branch)) return 'broken';
  return verdict === 'flaky' || occurrences.some(({ proof }) => proof) ? 'flaky' : 'new';
}

/** `branch` is the one that the files tested, if that is known. */
export function checkFailures(repo: string, matches: Matched[], branch: string | null): Check {
  const failures = matches.map((match): CheckedFailure => {
    const { failure, flake } = match;
    const standing = standingOf(match, branch);
    const passedOnRetry = failure.status === 'flaked';
    return {
      ...{ standing, job: null, otherTests: 0, passedOnRetry, nameless: failure.nameless },
      isNew: needsAPerson(standing) && !passedOnRetry,
      test: failure.name,
      location: failure.location,
      headline: headline(failure.message),
      flake: flake && {
        id: flake.id,
        verdict: flake.judgement.verdict,
        rate: flake.judgement.rate,
        windowDays: flake.judgement.windowDays,
        issue: flake.issue,
      },
    };
  });
  const hasNew = failures.some(({ isNew }) => isNew);
  const jobs = { passed: [], unfinished: [], conflicts: [], retest: [] };
  return { repo, pull: null, hasNew, failures: failures.sort(newFirst), ...jobs };
}

const STANDINGS: Record<PullStanding, string> = {
  new: 'New',
  repeated: 'Known flake, but failing too often here to be chance',
  broken: 'Known breakage, which a rerun will not cure',
  flaky: 'Known flake',
  ignored: 'Ignored by a rule',
};

function labelOf({ standing, passedOnRetry, flake }: CheckedFailure): string {
  if (passedOnRetry && standing === 'new') return 'Not known, but passed on its retry';
  return standing === 'flaky' && flake?.verdict === 'resolved' ? 'Known, but thought resolved' : STANDINGS[standing];
}

function describeFailure(failure: CheckedFailure, options: TextOptions): string {
  const { standing, test, otherTests, job, location, flake } = failure;
  const known = standing === 'new' ? null : flake;
  const facts = clauses(
    known?.rate && known.rate.failures > 0 && `failed ${known.rate.failures} of ${known.rate.executions} recent runs`,
    flake && (known || flake.issue) && reportedIn(flake.issue, options),
  );
  return words(
    `${labelOf(failure)}:`,
    test === null ? (failure.nameless ? 'a test that is not named' : 'the run itself') : code(test, 300),
    otherTests > 0 && `and ${count(otherTests, 'other test')}`,
    job && `in ${code(job)}`,
    location && `at ${code(location)}`,
    `with ${failure.headline ? code(failure.headline) : 'no message'}${facts ? ` (${facts})` : ''}.`,
    flake && (dashboardLink('Details', `/flakes/${flake.id}`, options) ?? `Flake ${flake.id}.`),
  );
}

function summarise({ pull, failures, passed, conflicts, unfinished }: Check): string {
  const subject = pull === null ? '' : `PR ${pull}: `;
  const fresh = failures.filter(({ isNew }) => isNew).length;
  if (conflicts.length > 0 && fresh === 0) return `${subject}it does not merge cleanly, so it needs a rebase.`;
  if (failures.length > 0) return `${subject}${count(failures.length, 'failure')}, ${fresh || 'none'} of them new.`;
  if (pull === null) return 'Nothing failed.';
  return `${subject}no job is failing; ${passed.length} passed${unfinished.length > 0 ? ' so far' : ''}.`;
}

export function renderCheck(check: Check, options: TextOptions): string {
  const commands = check.retest.filter(isInert);
  const unfinished = check.unfinished.map((job) => code(job));
  return paragraphs(
    summarise(check),
    bullets(check.failures.map((failure) => describeFailure(failure, options))),
    unfinished.length > 0 && `No result yet from ${listOf(unfinished, 10)}.`,
    commands.length > 0 && `To rerun the jobs that only flaked, ${howToGive(commands)}:\n\n${commandFence(commands)}`,
  );
}

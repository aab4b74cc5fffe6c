import { dashboardLink } from '../issues/text/citations.js';
import type { TextOptions } from '../issues/text/options.js';
import { count, paragraphs, words } from '../model/phrases.js';
import type { Check, CheckedFailure, JobAdvice } from './check.js';
import { JOB_ADVICE, subjectOf } from './check.js';
import type { FailureStanding } from './classify.js';
import type { AdviceDocument, Block, Inline, Text } from './document.js';
import {
  ANSWER_TONES,
  commitOf,
  flakeLink,
  historyLink,
  isFitToShow,
  joined,
  quoteCode,
  reportedIn,
  text,
} from './document.js';
import { printMarkdown } from './markdown.js';
import { describeFix, summariseFix } from './pull-fixes.js';

const MAX_COMMANDS = 30;
/** A comment must stay within GitHub's limit on its length. */
const IN_A_COMMENT = { jobs: 8, failures: 3, fixes: 2 };
const EVERYTHING = { jobs: Infinity, failures: Infinity, fixes: Infinity };

const BADGES: Record<FailureStanding, Inline> = {
  new: { badge: 'New', tone: 'bad' },
  repeated: { badge: 'Failed too often', tone: 'bad' },
  unknown: { badge: 'Cannot tell', tone: 'warn' },
  broken: { badge: 'Known breakage', tone: 'warn' },
  flaky: { badge: 'Known flake', tone: 'warn' },
  ignored: { badge: 'Ignored by a rule', tone: 'plain' },
};

const ADVICE: Record<JobAdvice, string> = {
  investigate: 'It needs a look.',
  wait: 'A rerun will not help until the breakage is fixed.',
  retest: 'A rerun should pass.',
};

export const standingBadge = ({ standing }: Pick<CheckedFailure, 'standing'>): Inline => BADGES[standing];

function describeFailure(failure: CheckedFailure, quoteLogs: boolean): Text[] {
  const { standing, otherTests, location, headline, passedOnRetry, flake } = failure;
  const what = joined(' ', [
    subjectOf(failure),
    otherTests > 0 && `and ${count(otherTests, 'other test')}`,
    quoteLogs && location && text`at ${quoteCode(location)}`,
    quoteLogs && text`with ${headline ? quoteCode(headline) : 'no message'}`,
  ]);
  const rate = standing !== 'new' && standing !== 'broken' && flake?.rate.failures ? flake.rate : null;
  const link =
    flake && (flake.title === (failure.test ?? headline) || !quoteLogs ? historyLink(flake.id) : flakeLink(flake));
  const known = [
    rate && `It failed ${rate.failures} of ${count(rate.executions, 'recent run')}.`,
    flake && text`${link}${(standing !== 'new' || flake.issue) && text`, ${reportedIn(flake)}`}.`,
  ];
  return [
    standingBadge(failure),
    what,
    joined(' ', [passedOnRetry && 'It passed on its retry.', failure.why, ...known]),
  ];
}

function listFailures(failures: CheckedFailure[], limit: number, quoteLogs: boolean): Block {
  const rows = failures.slice(0, limit).map((failure) => describeFailure(failure, quoteLogs));
  return { headings: ['Standing', 'Failure', 'Why'], rows, total: failures.length };
}

function summarise({ answer, failures, failed, passed, jobs }: Check): string {
  const fresh = failures.filter(({ isNew, standing }) => isNew && standing !== 'unknown').length;
  if (fresh > 0) return `${count(failures.length, 'failure')}, ${fresh} of them new.`;
  if (failed.some(({ conflict }) => conflict)) return 'It does not merge cleanly, so it needs a rebase.';
  if (answer === 'unknown') return 'Cannot tell whether any failure is new.';
  if (failures.length > 0) return `${count(failures.length, 'failure')}, none of them new.`;
  return jobs.length === 0 ? 'Nothing failed.' : `No job is failing; ${passed.length} passed.`;
}

/** Completes "To rerun…, ". A repo may have both Prow, which takes comments, and Actions, which has a button. */
function howToGive(commands: string[]): string {
  const comments = commands.filter((command) => command.startsWith('/')).length;
  if (comments === commands.length) return 'comment';
  const onActions = 'press “Re-run failed jobs” on the run’s page, or run';
  return comments === 0 ? onActions : `comment the lines that start with a slash. For the others, ${onActions}`;
}

export function checkDocument(check: Check, options: TextOptions, limits = EVERYTHING): AdviceDocument {
  const { repo, pull, head, answer, doubts, failed, addedFlakes, fixes } = check;
  const { quoteLogs } = options;
  const urgentFirst = failed.toSorted((a, b) => JOB_ADVICE.indexOf(a.advice) - JOB_ADVICE.indexOf(b.advice));
  const commands = check.retest.filter(isFitToShow).slice(0, MAX_COMMANDS);
  const jobs = urgentFirst.slice(0, limits.jobs).map(({ run, advice, conflict, failures }, index): Block => {
    const paragraph = conflict ? 'The PR has a merge conflict with its base, so no test ran.' : ADVICE[advice];
    return {
      id: `job-${index + 1}`,
      title: { run },
      blocks: [{ paragraph }, listFailures(failures, limits.failures, quoteLogs)],
    };
  });
  return {
    summary: [
      pull !== null && text`PR ${pull}${head && text` at ${commitOf(repo, head)}`}: `,
      joined(' ', [summarise(check), ...fixes.map(summariseFix)]),
    ],
    tone: answer === 'yes' && fixes.some(({ state }) => state !== 'proven') ? 'warn' : ANSWER_TONES[answer],
    doubts: doubts.slice(0, limits.jobs),
    blocks: [
      {
        id: 'added-flakes',
        title: 'Flaky tests that this PR adds',
        note: 'A retest hides such a failure here, but once this merges it will fail other PRs.',
        blocks: [listFailures(addedFlakes, limits.failures, quoteLogs)],
      },
      ...fixes.slice(0, limits.fixes).map((fix) => describeFix(fix, options)),
      commands.length > 0 && { paragraph: `To rerun the jobs that only flaked, ${howToGive(commands)}:` },
      { commands },
      ...(check.jobs.length === 0 ? [listFailures(check.failures, limits.failures, quoteLogs)] : jobs),
      failed.length > limits.jobs && { paragraph: `And ${count(failed.length - limits.jobs, 'more job')}.` },
    ],
  };
}

/** Our one comment on a PR. It shows the commands that rerun jobs, and never runs them. */
export function renderPullComment(check: Check, options: TextOptions): string {
  const footer = words(
    'Flakehound edits this comment as runs finish.',
    dashboardLink('Details', `/pulls/${check.repo}/${check.pull}`, options),
  );
  const document = checkDocument(check, options, IN_A_COMMENT);
  return paragraphs(printMarkdown(document, { ...options, medium: 'comment' }), `<sub>${footer}</sub>`);
}

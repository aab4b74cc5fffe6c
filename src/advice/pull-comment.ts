import { commitLink, dashboardLink, quietIssueLink, runLink } from '../issues/text/citations.js';
import { code, commandFence, isInert } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import { bullets, clauses, count, lines, paragraphs, words } from '../model/phrases.js';
import { howToGive, type PullFailure, type PullJob, type PullReport } from './pull-report.js';

const MAX_JOBS = 12;
const MAX_FAILURES_A_JOB = 4;
const MAX_COMMANDS = 30;
const MAX_COMMAND_LENGTH = 210;

const STANDINGS: Record<PullFailure['standing'], string> = {
  new: '**New**',
  repeated: '**Known flake, but failing too often here to be chance**',
  broken: 'Broken without this PR too',
  flaky: 'Known flake',
  ignored: 'Ignored by a rule',
};

const ADVICE: Record<PullJob['advice'], string> = {
  investigate: 'needs a look',
  wait: 'a rerun will not help until the breakage is fixed',
  retest: 'a rerun should pass',
};

function describeFailure(failure: PullFailure, { quoteLogs }: TextOptions): string {
  const { standing, test, otherTests, headline, flake } = failure;
  const rate = standing === 'flaky' || standing === 'repeated' ? flake?.rate : null;
  const facts = clauses(
    rate && rate.failures > 0 && `seen in ${rate.failures} of ${rate.executions} recent runs`,
    flake?.issue && quietIssueLink(flake.issue),
  );
  const error = quoteLogs && (standing === 'new' || test === null) && headline;
  return words(
    `${standing === 'flaky' && flake?.verdict === 'resolved' ? 'Known, and resolved since' : STANDINGS[standing]}:`,
    test === null ? 'the run itself' : code(test, 300),
    otherTests > 0 && `and ${count(otherTests, 'other test')}`,
    error && `with ${code(error)}`,
    facts && `(${facts})`,
  );
}

function describeJob({ run, advice, failures, conflict }: PullJob, options: TextOptions): string {
  const shown = failures.slice(0, MAX_FAILURES_A_JOB).map((failure) => describeFailure(failure, options));
  return lines(
    `${runLink(run, options)}: ${conflict ? 'the PR does not merge cleanly, so it needs a rebase' : ADVICE[advice]}.`,
    bullets([...shown, failures.length > shown.length && `and ${failures.length - shown.length} more`]),
  );
}

function summarise({ failed, passed, head, repo }: PullReport): string {
  const commit = commitLink(head, repo);
  if (failed.length === 0) return `No job is failing on ${commit}; ${count(passed.length, 'job')} passed so far.`;
  const known = failed.filter(({ advice }) => advice !== 'investigate').length;
  const failing = `${count(failed.length, 'job')} failed on ${commit}`;
  if (known === failed.length) return `${failing}, only from causes that are known without this PR.`;
  return known === 0 ? `${failing}.` : `${failing}, ${known} of them only from causes that are known without this PR.`;
}

/** Our one comment on a PR. It shows the commands that rerun jobs, and never runs them. */
export function renderPullComment(report: PullReport, options: TextOptions): string {
  const urgentFirst = report.failed.toSorted(
    (a, b) => Number(b.advice === 'investigate') - Number(a.advice === 'investigate'),
  );
  const commands = report.retest
    .filter((command) => command.length <= MAX_COMMAND_LENGTH && isInert(command))
    .slice(0, MAX_COMMANDS);
  const footer = words(
    'Flakehound edits this comment as runs finish.',
    report.failed.some(({ failures }) => failures.some(({ standing }) => standing === 'new')) &&
      '“New” means that nothing yet shows it failing without this PR.',
    dashboardLink('Details', `/pulls/${report.repo}/${report.number}`, options),
  );
  return paragraphs(
    summarise(report),
    ...urgentFirst.slice(0, MAX_JOBS).map((job) => describeJob(job, options)),
    urgentFirst.length > MAX_JOBS && `And ${count(urgentFirst.length - MAX_JOBS, 'more job')}.`,
    commands.length > 0 && `To rerun the jobs that only flaked, ${howToGive(commands)}:\n\n${commandFence(commands)}`,
    `<sub>${footer}</sub>`,
  );
}

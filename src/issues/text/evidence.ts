import { periodOfRates } from '../../judge/onset.js';
import { caveatOf } from '../../judge/summary.js';
import { suspectCommits } from '../../judge/suspect-commits.js';
import type { Breakage, Judgement } from '../../model/judgement.js';
import { isBlameless } from '../../model/judgement.js';
import { compareUrl, isCommit } from '../../model/links.js';
import {
  clauses,
  count,
  duration,
  lines,
  listOf,
  minute,
  paragraphs,
  percent,
  whenBeside,
  words,
} from '../../model/phrases.js';
import type { RunRef } from '../../model/run.js';
import { isInForce } from '../quarantine.js';
import { commitLink, MAX_BRANCH_LENGTH, MAX_JOB_LENGTH, runLink, testedCode } from './citations.js';
import { code, link, table } from './inert.js';
import type { TextOptions } from './options.js';
import type { CitedRun, Story } from './story.js';

const MAX_ROWS = 6;
/** Unproven failures fill a table only up to this many rows. */
const MIN_ROWS = 3;
const MAX_BRANCHES = 6;

const jobList = (jobs: string[]): string =>
  listOf(
    jobs.map((job) => code(job, MAX_JOB_LENGTH)),
    3,
  );

function describeRate({ judgement, subject }: Story): string | null {
  const { rate, byBranch, byDay, unsampledRuns } = judgement;
  if (rate.executions === 0) return null;
  const unit = subject === 'job' || subject === 'shared' ? 'run' : 'execution';
  const figures = `Failed **${rate.failures} of ${rate.executions}** ${unit}s ${periodOfRates(judgement)}`;
  const uncounted = byDay.reduce((sum, { failures }) => sum + failures, 0) - rate.failures;
  const branches = byBranch
    .toSorted((a, b) => b.failures - a.failures || b.executions - a.executions || (a.branch < b.branch ? -1 : 1))
    .slice(0, MAX_BRANCHES)
    .map(({ branch, failures, executions }) => `${code(branch, MAX_BRANCH_LENGTH)} ${failures}/${executions}`);
  return words(
    `${figures} (${percent(rate.rate)}%)${branches.length > 1 ? `: ${branches.join(', ')}` : ''}.`,
    uncounted > 0 &&
      `That leaves out ${count(uncounted, 'failure')} from a breakage, a PR’s own fault or its many reruns.`,
    unsampledRuns !== undefined &&
      `Green runs are sampled: the reports of ${unsampledRuns} more were not read, so the true rate is lower.`,
  );
}

function describeCost({ prsBlocked, minutesLost }: Judgement): string | null {
  const cost = clauses(
    prsBlocked > 0 && `${count(prsBlocked, 'PR')} blocked`,
    minutesLost >= 1 && `${duration(minutesLost)} of CI`,
  );
  return cost && `Cost: ${cost}.`;
}

function describeConfinement({ confinedTo, byJob }: Judgement): string | null {
  if (!confinedTo) return null;
  const elsewhere = byJob.filter(({ job }) => !confinedTo.jobs.includes(job));
  const total = (key: 'failures' | 'executions'): number => elsewhere.reduce((sum, job) => sum + job[key], 0);
  const jobs = jobList(confinedTo.jobs);
  return words(
    total('failures') === 0 ? '**Only on**' : '**Mostly on**',
    confinedTo.label ? `${code(confinedTo.label, MAX_BRANCH_LENGTH)} (${jobs}).` : `${jobs}.`,
    total('executions') > 0 && `On other jobs it failed ${total('failures')} of ${total('executions')}.`,
  );
}

function describeRange(lastGood: RunRef, firstBad: RunRef, story: Story, options: TextOptions): string {
  const { repo } = options.repo;
  const [good, bad] = [runLink(lastGood, options, 'last good run'), runLink(firstBad, options, 'first bad run')];
  if (story.judgement.pointsToInfrastructure)
    return `The error points to the infrastructure: look at what changed there between the ${good} and the ${bad}.`;
  if (isCommit(firstBad.base) && lastGood.base === firstBad.base) {
    const base = commitLink(firstBad.base, repo);
    return `The ${good} and the ${bad} had the same base, ${base}, so the cause may lie outside the repository.`;
  }
  const range = suspectCommits(story.judgement, { lastGood, firstBad });
  if (!range || lastGood.branch !== firstBad.branch) return `Compare the ${good} with the ${bad}.`;
  const commits = link('the commits between them', compareUrl(repo, range));
  const [from, to] = [commitLink(range.from, repo), commitLink(range.to, repo)];
  return `The ${good} was on ${from} and the ${bad} on ${to}: start with ${commits}.`;
}

export function describeBreakage(breakage: Breakage, story: Story, options: TextOptions): string {
  const { length, since, jobs, lastGood, firstBad } = breakage;
  const streak = `${count(length, 'failure')} in a row since ${minute(since)} UTC`;
  if (breakage.unsupported) {
    const where = jobs.length === 1 ? 'this job' : 'these jobs';
    return `**Never passed on ${where}** in the runs on record: ${jobList(jobs)}, ${streak}. It looks unsupported there, not like a regression.`;
  }
  return lines(
    `**Broken, not flaky**: ${streak}, on ${jobList(jobs)}. A retest will not help.`,
    lastGood && describeRange(lastGood, firstBad, story, options),
  );
}

function whyBlameless({ run, proof, attribution }: CitedRun, options: TextOptions): string {
  const merged = run.pulls.length === 0;
  switch (proof?.kind) {
    case 'retry':
      return 'Passed on a retry in the same run';
    case 'retest': {
      const passed = `${runLink(proof.pass, options, 'passed')} ${whenBeside(proof.pass.startedAt, run.startedAt)}`;
      return proof.sameBase ? `The same commit ${passed}` : `The same PR head ${passed}, on another base`;
    }
    case 'spread':
      return `One of ${proof.witnesses} unrelated changes that it struck`;
    case 'merged':
      return `Merged code; passed ${runLink(proof.before, options, 'before')} and ${runLink(proof.after, options, 'after')}`;
    default:
      if (attribution === 'breakage')
        return merged ? 'Merged code, in a streak of failures' : 'In a streak of failures';
      return merged ? 'Merged code; not proven by passes around it' : 'Not proven: the PR may be at fault';
  }
}

/** The newest run, then the best evidence. In a breakage, that is a run of merged code. */
function chooseRows(occurrences: CitedRun[]): CitedRun[] {
  const blameless = occurrences.filter(isBlameless);
  const onMergedCode = blameless.filter(({ run, attribution }) => attribution === 'breakage' && run.pulls.length === 0);
  const best = new Set([...occurrences.slice(0, 1), ...onMergedCode, ...blameless]);
  const rows = [...new Set([...best, ...occurrences])].slice(0, Math.min(MAX_ROWS, Math.max(MIN_ROWS, best.size)));
  return rows.sort((a, b) => b.run.startedAt - a.run.startedAt);
}

/** `occurrences` come newest first. */
export function runTable(occurrences: CitedRun[], options: TextOptions): string {
  const shown = chooseRows(occurrences);
  // Inside a breakage, the last column would say the same in every row.
  const explained = shown.some(({ attribution }) => attribution !== 'breakage');
  const rows = shown.map((each) => [
    minute(each.run.startedAt),
    runLink(each.run, options),
    testedCode(each.run, options),
    ...(explained ? [whyBlameless(each, options)] : []),
  ]);
  const header = ['When (UTC)', 'Failed run', 'Code', ...(explained ? ['Why the change is not to blame'] : [])];
  return rows.length > 0 ? table(header, rows) : '';
}

/** How often it fails, where, at what cost, and the runs that show it. */
export function describeEvidence(story: Story, options: TextOptions): string {
  const { judgement, breakage } = story;
  const isSkipExplained = isInForce(story.quarantine) && judgement.unwatchedSince === null;
  const caveat = !isSkipExplained && caveatOf(judgement);
  return paragraphs(
    caveat && `**${caveat}**`,
    lines(
      breakage && describeBreakage(breakage, story, options),
      words(!breakage && describeRate(story), describeCost(judgement)),
      describeConfinement(judgement),
    ),
    runTable(
      judgement.occurrences.filter(({ attribution }) => attribution !== 'own'),
      options,
    ),
  );
}

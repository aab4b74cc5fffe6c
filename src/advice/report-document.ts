import { QUIET_GITHUB } from '../issues/text/citations.js';
import { breakingCommitsUrl } from '../model/links.js';
import { clauses, count, day, duration, minute, percent, words } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import type { AdviceDocument, Block, Text } from './document.js';
import {
  ANSWER_TONES,
  commitOf,
  flakeLink,
  joined,
  listing,
  quote,
  reportedIn,
  text,
  verdictBadge,
} from './document.js';
import type { Figures, Listed, Report, ReportedFlake } from './report.js';

const JOBS_SHOWN = 40;

function summarise({ answer, red, broken, mergedJobs }: Report): string {
  if (answer === 'unknown') return 'Cannot tell whether it is healthy.';
  if (answer === 'yes')
    return `Healthy: nothing is broken, and the latest run of merged code is green in ${count(mergedJobs, 'job')}.`;
  const problems = clauses(
    red.length > 0 && `the latest run of merged code is red in ${red.length} of ${count(mergedJobs, 'job')}`,
    broken.length > 0 && `${count(broken.length, 'breakage goes', 'breakages go')} on`,
  );
  return `Not healthy: ${problems}.`;
}

function share(failed: number, runs: number): string {
  return runs === 0 ? 'no runs' : `${percent(1 - failed / runs)}% of ${runs.toLocaleString('en-US')}`;
}

function trendOf({ now, before }: Report): Block {
  const row = (name: string, value: (figures: Figures) => Text): Text[] => [
    name,
    value(now),
    before.runs === 0 ? 'no runs' : value(before),
  ];
  const rows = [
    row('Runs that passed', ({ failedRuns, runs }) => share(failedRuns, runs)),
    row('Runs of merged code that passed', ({ failedMergedRuns, mergedRuns }) => share(failedMergedRuns, mergedRuns)),
    row('Flakes seen', ({ flakes }) => flakes),
    row('Retests that they cost', ({ retests }) => retests),
    row('CI time that they cost', ({ minutesLost }) => duration(minutesLost)),
  ];
  return {
    id: 'trend',
    title: 'Trend',
    blocks: [{ headings: ['Figure', 'This period', 'The one before'], rows, isTable: true }],
  };
}

function describeFix({ fix }: ReportedFlake, repo: string): Text {
  if (!fix) return 'it has stopped failing';
  const { at, pull, state, needsBackport } = fix;
  const by = pull !== null && text` by ${{ url: `${QUIET_GITHUB}/${repo}/pull/${pull}`, label: `PR ${pull}` }}`;
  return joined(', ', [
    text`fixed${by} on ${day(at)}`,
    state === 'waiting' && 'with too few runs since to be sure',
    state === 'needs-backport' && text`but it still fails on ${joined(', ', needsBackport.map(quote))}`,
  ]);
}

export function reportDocument(report: Report): AdviceDocument {
  const { repo, branch, since, until, answer, doubts, red, broken, costliest } = report;
  const tested = ({ branch, base, startedAt }: RunRef): Text =>
    text`${branch ? quote(branch) : 'merged code'}${base && text` at ${commitOf(repo, base)}`}, ${minute(startedAt)} UTC`;
  const flakes = (
    id: string,
    title: string,
    { items, total }: Listed<ReportedFlake>,
    facts: (flake: ReportedFlake) => Text,
  ): Block => listing({ id, title, total }, items, { Flake: flakeLink, State: facts, Issue: reportedIn });
  const green = report.results.filter(({ passed }) => passed);
  return {
    title: text`${repo}${branch && text`, ${quote(branch)}`}: ${day(since)} to ${day(until)}`,
    ...{ summary: summarise(report), tone: ANSWER_TONES[answer], doubts },
    blocks: [
      listing({ id: 'broken', title: 'Broken' }, broken, {
        Flake: flakeLink,
        Since: ({ branch, since, breakage }) => {
          const url = breakingCommitsUrl(repo, breakage);
          return text`broken${branch && text` on ${quote(branch)}`} since ${day(since)}${url && text`, by one of ${{ url, label: 'these commits' }}`}`;
        },
        Issue: reportedIn,
      }),
      listing({ id: 'red', title: 'Red on merged code', total: red.length }, red.slice(0, JOBS_SHOWN), {
        Run: ({ run }) => ({ run }),
        Tested: ({ run }) => tested(run),
        Failed: ({ flakes }) =>
          joined(', ', [
            ...flakes.slice(0, 3).map((flake) => text`${flakeLink(flake)} (${flake.verdict}, ${reportedIn(flake)})`),
            flakes.length > 3 && `and ${flakes.length - 3} more`,
          ]),
      }),
      flakes('back', 'Back', report.back, ({ issue }) =>
        issue?.fix ? 'it fails on code with its fix' : 'it fails again',
      ),
      listing({ id: 'costliest', title: 'Costliest flakes' }, costliest, {
        Flake: (flake) => [flakeLink(flake), flake.followers > 0 && ` and ${count(flake.followers, 'other')} with it`],
        Cost: ({ retests, minutesLost, failures, failuresBefore }) =>
          words(
            `${count(retests, 'retest')} and ${duration(minutesLost)} lost, in ${count(failures, 'failure')}`,
            report.before.runs > 0 && `(${failuresBefore} the period before)`,
          ),
        Issue: reportedIn,
      }),
      flakes('new', 'New', report.new, verdictBadge),
      flakes('fixed', 'Fixed', report.fixed, (flake) => describeFix(flake, repo)),
      listing({ id: 'green', title: 'Green on merged code', total: green.length }, green.slice(0, JOBS_SHOWN), {
        Run: ({ run }) => ({ run }),
        Tested: ({ run }) => tested(run),
      }),
      trendOf(report),
    ],
  };
}

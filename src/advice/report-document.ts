import { citePull } from '../issues/text/citations.js';
import { suspectCommits } from '../judge/suspect-commits.js';
import { compareUrl } from '../model/links.js';
import { clauses, count, day, duration, minute, percent, words } from '../model/phrases.js';
import { QUARANTINE_ENDINGS } from '../model/quarantine.js';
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
import type { Figures, Listed, QuarantinedFlake, Report, ReportedFlake } from './report.js';
import { describeApproval, workOn } from './work.js';

const JOBS_SHOWN = 40;

function summarise({ answer, red, broken, mergedJobs }: Report): string {
  if (answer === 'unknown') return 'Cannot tell whether it is healthy.';
  if (answer === 'yes')
    return `Healthy: nothing is broken, and the latest run of merged code is green in ${count(mergedJobs, 'job')}.`;
  const problems = [
    red.length > 0 && `the latest run of merged code is red in ${red.length} of ${count(mergedJobs, 'job')}`,
    broken.length > 0 && `${count(broken.length, 'breakage goes', 'breakages go')} on`,
  ];
  return `Not healthy: ${problems.filter(Boolean).join(', and ')}.`;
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

function describeFix({ fix, repo }: ReportedFlake): Text {
  if (!fix) return 'it has stopped failing';
  const { at, heldAt, pull, title, detail } = fix;
  const merged = text`fixed${pull !== null && text` by ${citePull(repo, pull)}`} on ${day(at)}`;
  if (heldAt !== null) return text`${merged}, and the fix has held: ${count(fix.cleanRuns, 'run')} with it passed`;
  if (fix.state !== 'needs-backport') return text`${merged}. ${title}. ${detail.replace(/\.$/, '')}`;
  return text`${merged}, but it still fails on ${joined(', ', fix.needsBackport.map(quote))}`;
}

/** That a fix has held is said where the fix is. */
function describeReturn({ quarantine: { ended } }: QuarantinedFlake): Text {
  return (
    ended &&
    clauses(`PRs run it again from ${day(ended.at)}`, ended.why !== 'held' && `since ${QUARANTINE_ENDINGS[ended.why]}`)
  );
}

const issueOf = (flake: ReportedFlake): Text => joined('; ', [reportedIn(flake), workOn(flake)]);

export function reportDocument(report: Report): AdviceDocument {
  const { repo, branch, since, until, answer, doubts, red, broken, costliest } = report;
  const tested = ({ branch, base, startedAt }: RunRef): Text =>
    text`${branch ? quote(branch) : 'merged code'}${base && text` at ${commitOf(repo, base)}`}, ${minute(startedAt)} UTC`;
  const flakes = <Flake extends ReportedFlake>(
    id: string,
    title: string,
    { items, total }: Listed<Flake>,
    facts: (flake: Flake) => Text,
  ): Block => listing({ id, title, total }, items, { Flake: flakeLink, State: facts, Issue: issueOf });
  const green = report.results.filter(({ passed }) => passed);
  return {
    title: text`${repo}${branch && text`, ${quote(branch)}`}: ${day(since)} to ${day(until)}`,
    ...{ summary: summarise(report), tone: ANSWER_TONES[answer], doubts },
    blocks: [
      listing({ id: 'broken', title: 'Broken' }, broken, {
        Flake: flakeLink,
        Since: (flake) => {
          const { branch, since, breakage } = flake;
          const commits = suspectCommits(flake, breakage);
          const url = commits && compareUrl(repo, commits);
          return text`broken${branch && text` on ${quote(branch)}`} since ${day(since)}${url && text`, by one of ${{ url, label: 'these commits' }}`}`;
        },
        Issue: issueOf,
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
            `${words(retests > 0 && `${count(retests, 'retest')} and`, retests + minutesLost > 0 ? duration(minutesLost) : 'nothing')} lost, in ${count(failures, 'failure')}`,
            report.before.runs > 0 && `(${failuresBefore} the period before)`,
          ),
        Issue: issueOf,
      }),
      flakes('new', 'New', report.new, verdictBadge),
      flakes('fixed', 'Fixed', report.fixed, describeFix),
      flakes(
        'quarantined',
        'Quarantined',
        report.quarantined,
        ({ quarantine }) => `skipped ${describeApproval(quarantine)}`,
      ),
      flakes('returned', 'Out of quarantine', report.returned, describeReturn),
      listing({ id: 'green', title: 'Green on merged code', total: green.length }, green.slice(0, JOBS_SHOWN), {
        Run: ({ run }) => ({ run }),
        Tested: ({ run }) => tested(run),
      }),
      trendOf(report),
    ],
  };
}

import { pullLink, runLink } from '../issues/text/citations.js';
import { code, table } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import {
  bullets,
  clauses,
  count,
  day,
  duration,
  listOf,
  minute,
  paragraphs,
  percent,
  words,
} from '../model/phrases.js';
import { type FlakeNote, flakeLine, reportedIn } from './flake-note.js';
import type { Figures, Listed, Report } from './report.js';

const RED_JOBS_SHOWN = 20;

export function healthOf({ healthy, red, broken, mergedJobs }: Report): string {
  if (!healthy) {
    const problems = clauses(
      red.length > 0 && `the latest run of merged code is red in ${red.length} of ${count(mergedJobs, 'job')}`,
      broken.length > 0 && `${count(broken.length, 'breakage goes', 'breakages go')} on`,
    );
    return `Not healthy: ${problems}.`;
  }
  if (mergedJobs === 0) return 'Nothing is broken, but no job has tested merged code.';
  return `Healthy: nothing is broken, and the latest run of merged code is green in ${count(mergedJobs, 'job')}.`;
}

function share(failed: number, runs: number): string {
  return runs === 0 ? 'no runs' : `${percent(1 - failed / runs)}% of ${runs.toLocaleString('en-US')}`;
}

/** Each figure's name, its value in the period, and its value in the one before. */
export function trendOf({ now, before }: Report): [string, string, string][] {
  const row = (name: string, value: (figures: Figures) => string): [string, string, string] => [
    name,
    value(now),
    before.runs === 0 ? 'no runs' : value(before),
  ];
  return [
    row('Runs that passed', ({ failedRuns, runs }) => share(failedRuns, runs)),
    row('Runs of merged code that passed', ({ failedMergedRuns, mergedRuns }) => share(failedMergedRuns, mergedRuns)),
    row('Flakes seen', ({ flakes }) => String(flakes)),
    row('Retests that they cost', ({ retests }) => String(retests)),
    row('CI time that they cost', ({ minutesLost }) => duration(minutesLost)),
  ];
}

function section(title: string, items: string[], total = items.length): string | false {
  const more = total > items.length && `and ${total - items.length} more`;
  return items.length > 0 && paragraphs(`### ${title}`, bullets([...items, more]));
}

function describeRed({ run, flakes }: Report['red'][number], options: TextOptions): string {
  const causes = flakes.map(
    ({ title, verdict, issue }) => `${code(title)} (${verdict}, ${reportedIn(issue, options)})`,
  );
  const where = words(runLink(run, options), run.branch && `on ${code(run.branch)}`);
  return `${where}, ${minute(run.startedAt)} UTC${causes.length > 0 ? `: ${listOf(causes, 3)}` : ''}.`;
}

function describeFix({ issue, verdict }: FlakeNote, { repo }: TextOptions): string {
  if (!issue?.fix) return 'it has stopped failing';
  const { at, pull } = issue.fix;
  const by = words('fixed', pull !== null && `by ${pullLink(pull, repo.repo)}`, `on ${day(at)}`);
  return verdict === 'resolved' ? by : `${by}, with too few runs since to be sure`;
}

/** Markdown to paste. Whatever a log wrote is set as code. */
export function renderReport(report: Report, options: TextOptions): string {
  const { repo, branch, since, until, red, broken, costliest } = report;
  const flakes = (title: string, { items, total }: Listed<FlakeNote>, facts: (flake: FlakeNote) => string) =>
    section(
      title,
      items.map((flake) => flakeLine(flake, facts(flake), options)),
      total,
    );
  const breakages = broken.map((flake) =>
    flakeLine(flake, words('broken', flake.branch && `on ${code(flake.branch)}`, `since ${day(flake.since)}`), options),
  );
  const costs = costliest.map((flake) => {
    const cost = `${count(flake.retests, 'retest')} and ${duration(flake.minutesLost)} lost`;
    const earlier = report.before.runs > 0 && `(${flake.failuresBefore} the period before)`;
    return flakeLine(flake, words(`${cost}, in ${count(flake.failures, 'failure')}`, earlier), options);
  });
  const redJobs = red.slice(0, RED_JOBS_SHOWN).map((each) => describeRed(each, options));
  return paragraphs(
    `## ${clauses(repo, branch && code(branch))}: ${day(since)} to ${day(until)}`,
    `**${healthOf(report)}**`,
    section('Broken', breakages),
    section('Red on merged code', redJobs, red.length),
    flakes('Back', report.back, ({ issue }) => (issue?.fix ? 'it fails on code with its fix' : 'it fails again')),
    section('Costliest flakes', costs),
    flakes('New', report.new, ({ verdict }) => verdict),
    flakes('Fixed', report.fixed, (flake) => describeFix(flake, options)),
    '### Trend',
    table(['', 'This period', 'The one before'], trendOf(report)),
  );
}

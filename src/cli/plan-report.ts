import { periodOfRates } from '../judge/onset.js';
import { suspectCommits } from '../judge/suspect-commits.js';
import type { Judgement, Occurrence, Rate, Verdict } from '../model/judgement.js';
import { count, duration, minute, percent } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import type { Plan, PlannedAction, PlannedFlake } from '../tasks/plan.js';
import { columns, indent, inert, paint, type Style, terminalWidth, wrap } from './terminal.js';

type Entry = PlannedAction | Plan['notFiled'][number];
type Write = PlannedAction | NonNullable<Plan['board']>;
type Section = { heading: string; style: Style; entries: Entry[]; limit: number };

/** Of the flakes that are left alone, each section lists this many unless all are asked for. */
const SHORT_LIST = 8;

const paragraph = (text: string, spaces: number): string => indent(wrap(text, terminalWidth() - spaces), spaces);

function describeRate({ failures, executions, rate, low, high }: Rate): string {
  return `${failures} of ${executions} executions (${percent(rate)}%; ${percent(low)}–${percent(high)}%)`;
}

function figuresOf({ id, judgement }: PlannedFlake): string {
  const { verdict, rate, prsBlocked, minutesLost, confinedTo, breakage, lastSeen } = judgement;
  const range = verdict === 'broken' && breakage && suspectCommits(judgement, breakage);
  const figures = [
    verdict,
    verdict === 'flaky' && rate.executions > 0 && describeRate(rate),
    range && `commits ${range.from.slice(0, 8)}..${range.to.slice(0, 8)}`,
    confinedTo && `only on ${confinedTo.label ?? confinedTo.jobs.join(', ')}`,
    prsBlocked > 0 && `${count(prsBlocked, 'PR')} blocked`,
    minutesLost > 0 && `${duration(minutesLost)} lost`,
  ];
  return `${figures.filter(Boolean).join(' · ')}\nlast seen ${minute(lastSeen)} · id ${id}`;
}

function titleOf(entry: Entry | Write): string {
  if (!('action' in entry)) return entry.flake.title;
  return entry.issue === null ? entry.title : `${entry.action} #${entry.issue}: ${entry.title}`;
}

function formatEntry(entry: Entry): string {
  return [
    paint('bold', paragraph(titleOf(entry).replace(/\s+/g, ' '), 2)),
    paragraph(entry.reason, 4),
    paint('dim', paragraph(figuresOf(entry.flake), 4)),
  ].join('\n');
}

function formatSection({ heading, style, entries, limit }: Section): string {
  const more = entries.length > limit ? [`  … and ${entries.length - limit} more, which --all lists.`] : [];
  const title = paint(style, `${heading} (${entries.length})`);
  return [title, ...entries.slice(0, limit).map(formatEntry), ...more].join('\n\n');
}

export function formatPlan(
  { repo, actions, board, notFiled }: Plan,
  { at, all }: { at: Instant; all: boolean },
): string {
  const heading = paint('bold', `${repo}, from the runs finished by ${minute(at)} UTC`);
  if (actions.length + notFiled.length === 0) {
    return `${heading}\nNo failures are known. "flakehound backfill" reads past runs.`;
  }
  const acting = (heading: string, style: Style, entries: Entry[]): Section => ({
    heading,
    style,
    entries,
    limit: Infinity,
  });
  const idle = (heading: string, ...verdicts: Verdict[]): Section => ({
    heading,
    style: 'cyan',
    entries: notFiled.filter(({ flake }) => verdicts.includes(flake.verdict)),
    limit: all ? Infinity : SHORT_LIST,
  });
  const opened = actions.filter(({ action }) => action === 'open');
  const held = actions.filter(({ action }) => action === 'hold');
  const changed = actions.filter(({ action }) => action !== 'open' && action !== 'hold');
  const sections = [
    acting('Would open', 'red', opened),
    acting('Would hold back', 'yellow', held),
    acting('Would change', 'green', changed),
    idle('Left alone, though real', 'broken', 'flaky'),
    idle('Left alone: not proven', 'suspect'),
    idle('Left alone: resolved', 'resolved'),
  ];
  const totals = `${count(opened.length, 'issue')} to open, ${held.length} held back, ${changed.length} to change; ${count(notFiled.length, 'flake')} left alone.`;
  const hint = paint('dim', '--issues prints the full text, and --flake ID the evidence.');
  const body = sections.filter(({ entries }) => entries.length > 0).map(formatSection);
  const boardLine = board
    ? [paint('green', `Would ${board.action} the board${board.issue === null ? '' : `, #${board.issue}`}.`)]
    : [];
  return [heading, ...body, ...boardLine, `${totals}\n${hint}`].join('\n\n');
}

function formatIssue(action: Write): string {
  return `${paint('dim', '─'.repeat(terminalWidth()))}\n${paint('bold', inert(titleOf(action)))}\n\n${inert(action.body)}`;
}

export function formatIssues(actions: readonly Write[]): string {
  const texts = actions.filter(({ body }) => body !== '').map(formatIssue);
  return texts.length > 0 ? texts.join('\n\n') : 'Nothing would be written.';
}

function describeProof({ proof, missing, attribution }: Occurrence): string {
  switch (proof?.kind) {
    case 'retry':
      return 'Proven: it passed on a retry in this run.';
    case 'retest':
      return `Proven: it passed in run ${proof.pass.build}, on ${proof.sameBase ? 'the same code' : 'a later base'}.`;
    case 'spread':
      return `Proven: it has struck ${proof.witnesses} unrelated changes.`;
    case 'merged':
      return `Proven: it passed before, in run ${proof.before.build}, and after, in run ${proof.after.build}.`;
    default:
      return `${attribution === 'own' ? "Likely the PR's own fault" : 'Not proven'}: ${missing}`;
  }
}

function formatOccurrence(occurrence: Occurrence, pageOf: (run: RunRef) => string): string {
  const { run } = occurrence;
  const pulls = run.pulls.map(({ number }) => number).join(', ');
  const code = pulls === '' ? 'merged code' : `${run.type === 'batch' ? 'a batch of' : 'PR'} ${pulls}`;
  return [
    paragraph(`${minute(run.startedAt)}  ${run.job}, ${code} on ${run.branch ?? 'an unknown branch'}`, 2),
    paragraph(describeProof(occurrence), 4),
    paint('dim', paragraph(pageOf(run), 4)),
  ].join('\n');
}

function formatRates(judgement: Judgement): string[] {
  const { byBranch, byJob } = judgement;
  const rows = [
    ...byBranch.map((rate) => [`branch ${rate.branch}`, describeRate(rate)]),
    ...byJob.map((rate) => [rate.job, describeRate(rate)]),
  ];
  const heading = paint('cyan', `Failures ${periodOfRates(judgement)}, with 95% intervals`);
  return rows.length > 0 ? [`${heading}\n${indent(columns(rows), 2)}`] : [];
}

/** One flake with all its evidence, and what would be written about it. */
export function explainFlake(entry: Entry, pageOf: (run: RunRef) => string): string {
  const { judgement } = entry.flake;
  const runs = judgement.occurrences.map((occurrence) => formatOccurrence(occurrence, pageOf));
  return [
    formatEntry(entry),
    ...formatRates(judgement),
    [paint('cyan', 'Runs, newest first (UTC)'), ...runs].join('\n'),
    ...('action' in entry && entry.body !== '' ? [formatIssue(entry)] : []),
  ].join('\n\n');
}

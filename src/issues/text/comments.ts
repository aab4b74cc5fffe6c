import type { FlakeReport } from '../../model/flake.js';
import type { Judgement, Verdict } from '../../model/judgement.js';
import { count, day, minute, paragraphs, times, words } from '../../model/phrases.js';
import type { RunRef } from '../../model/run.js';
import type { FixOutcome } from '../fix.js';
import { commitLink, dashboardLink, MAX_BRANCH_LENGTH, pullLink, runLink } from './citations.js';
import { describeBreakage, describeEvidence, runTable } from './evidence.js';
import { describeMessage } from './excerpt.js';
import { code } from './inert.js';
import { describeNotes } from './notes.js';
import type { TextOptions } from './options.js';
import { hasSpec, withQuarantine } from './quarantine.js';
import { describeReproduction } from './reproduce.js';
import { storyOf } from './story.js';
import { describeSubject } from './subject.js';

/** `repo` holds the commit, when that is not the tested repository. */
type Fix = { commit: string; pull: number | null; repo?: string | null };

export type StateChange =
  /** `runs` show the recurrence. */
  | { kind: 'reopen'; runs: RunRef[]; fix: Fix | null }
  | { kind: 'backport'; branch: string; run: RunRef; fix: Fix }
  | { kind: 'held'; fix: FixOutcome }
  | { kind: 'close' }
  | { kind: 'verdict'; from: Verdict }
  /** Our own issue is one too many. */
  | { kind: 'duplicate'; of: number };

/** Our one comment on a person's issue. */
export function renderAdoptionComment(report: FlakeReport, options: TextOptions): string {
  const story = storyOf(report);
  const footer = words(
    'Flakehound keeps this comment current, and never edits or closes this issue.',
    dashboardLink('Full message and history', `/flakes/${report.id}`, options),
    'A wrong match? A collaborator can undo it by commenting `/flakehound split`.',
  );
  const body = paragraphs(
    'This issue covers a failure that Flakehound sees in CI, so it opens no other.',
    describeSubject(story, options),
    describeEvidence(story, options),
    describeReproduction(story, options),
    describeMessage(story, options),
    describeNotes(story, options),
    `<sub>${footer}</sub>`,
  );
  return withQuarantine(body, report, options);
}

function citeFix({ commit, pull, repo }: Fix, options: TextOptions): string {
  const home = repo ?? options.repo.repo;
  return pull === null ? commitLink(commit, home) : `${pullLink(pull, home)} (${commitLink(commit, home)})`;
}

function describeRecurrence(runs: RunRef[], fix: Fix | null, report: FlakeReport, options: TextOptions): string {
  const ids = new Set(runs.map(({ id }) => id));
  const { occurrences, verdict, breakage } = report.judgement;
  const shown = runs
    .toSorted((a, b) => b.startedAt - a.startedAt)
    .map(
      (run) =>
        occurrences.find((each) => each.run.id === run.id) ?? { run, proof: null, attribution: 'breakage' as const },
    );
  const samples = report.samples.filter(({ run }) => ids.has(run.id));
  const failed = `it failed again in ${count(runs.length, 'run')}`;
  return paragraphs(
    fix
      ? `Reopening: ${failed} whose base contains the fix, ${citeFix(fix, options)}.`
      : `Reopening: ${failed} that started after this issue was closed.`,
    verdict === 'broken' && breakage && describeBreakage(breakage, storyOf(report), options),
    runTable(shown, options),
    options.quoteLogs && samples.length > 0 && describeMessage(storyOf({ ...report, samples }), options),
    '<sub>Not wanted? Close it as not planned, and Flakehound stays silent.</sub>',
  );
}

function describeResolution({ resolution, lastSeen }: Judgement): string {
  const since = `since its last failure on ${day(lastSeen)}`;
  switch (resolution?.kind) {
    case 'breakage-ended':
      return `the breakage has ended. It has passed ${times(resolution.passesSince)} since.`;
    case 'retired':
      return `the job that it broke no longer runs. It has passed ${times(resolution.passesSince)} in other jobs since.`;
    case 'removed':
      return 'the test that it broke is gone from its jobs. That does not prove it fixed.';
    case 'passes':
      return words(
        `it has passed ${times(resolution.passesSince)} ${since}.`,
        `At its earlier rate, ${count(resolution.passesNeeded, 'run')} would have shown it with 99% probability.`,
      );
    case 'quiet':
      return `it has not been seen for ${count(resolution.days, 'day')}, ${since}. That does not prove it fixed: it may have run too seldom to show.`;
    default:
      return `it has not been seen ${since}.`;
  }
}

function describeVerdict(from: Verdict, report: FlakeReport, options: TextOptions): string {
  const { judgement } = report;
  const { verdict, breakage } = judgement;
  if (verdict === 'broken' && breakage) {
    return paragraphs('It now fails every time.', describeBreakage(breakage, storyOf(report), options));
  }
  if (verdict === 'resolved') return `This looks resolved: ${describeResolution(judgement)}`;
  if (verdict === 'suspect') return 'No recent failure is proven to be a flake: each may be the fault of its own PR.';
  return paragraphs(
    from === 'broken' ? 'It no longer fails every time, but it still flakes.' : 'It is flaking again.',
    runTable(judgement.occurrences.filter(({ proof }) => proof).slice(0, 3), options),
  );
}

function describeHeldFix(fix: FixOutcome, report: FlakeReport, options: TextOptions): string {
  return words(
    `The fix has held: ${citeFix(fix, options)}. ${fix.detail}`,
    report.quarantine?.ended?.why === 'held' &&
      hasSpec(report) &&
      'Its quarantine has ended, so the spec runs on PRs again.',
    'Flakehound will say so if it comes back.',
  );
}

export function renderStateComment(change: StateChange, report: FlakeReport, options: TextOptions): string {
  switch (change.kind) {
    case 'reopen':
      return describeRecurrence(change.runs, change.fix, report, options);
    case 'backport':
      return words(
        `This still fails on ${code(change.branch, MAX_BRANCH_LENGTH)}, where no backport of`,
        `${citeFix(change.fix, options)} was found: see ${runLink(change.run, options)},`,
        `${minute(change.run.startedAt)} UTC. The fix may need a cherry-pick. The issue stays closed.`,
      );
    case 'held':
      return describeHeldFix(change.fix, report, options);
    case 'close':
      return `Closing: ${describeResolution(report.judgement)} Flakehound will say so if it comes back.`;
    case 'verdict':
      return describeVerdict(change.from, report, options);
    case 'duplicate':
      return `Duplicate of #${change.of}\n\nBoth issues are about one cause, so Flakehound keeps only that one current.`;
  }
}

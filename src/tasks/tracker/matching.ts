import { GitHubError } from '../../github/errors.js';
import { findCoveringIssue, issuesNamingTest } from '../../issues/adoption/index.js';
import { whyNotFiled } from '../../issues/eligibility.js';
import { flakeMarker } from '../../issues/marker.js';
import { addressOf } from '../../issues/mirror.js';
import { newTie } from '../../issues/ties.js';
import type { FlakeReport } from '../../model/flake.js';
import type { IssueAddress, MirroredIssue } from '../../model/issue.js';
import { DAY, type Instant } from '../../model/time.js';
import { loadReport } from '../../store/flakes/reports.js';
import type { Dossier } from './ledger.js';
import { lookUpClosing } from './lookups.js';
import { reread } from './observe.js';
import { endsPass, isOnline, type Pass } from './pass.js';

const EARLIER_ISSUES_LINKED = 5;

function coveringIssue(report: FlakeReport, issues: MirroredIssue[]): MirroredIssue | undefined {
  const runs = report.judgement.occurrences.map(({ run }) => run);
  const number = findCoveringIssue({ failures: report.samples, runs, tests: report.tests }, issues);
  return issues.find((issue) => issue.number === number);
}

/** A report that people dealt with while we watched still speaks for the flake: it may be fixed already, or refused. */
async function closedReport(pass: Pass, report: FlakeReport, issues: MirroredIssue[]): Promise<number | undefined> {
  const { firstSeen, lastSeen } = report.judgement;
  const closed = issues.filter(({ closedAt }) => closedAt !== null && closedAt >= firstSeen);
  const issue = coveringIssue(
    report,
    closed.map((each) => ({ ...each, state: 'open' })),
  );
  if (!issue) return undefined;
  if (issue.createdAt <= lastSeen) return issue.number;

  if (isOnline(pass) && (issue.closing?.kind ?? 'unknown') === 'unknown') {
    await lookUpClosing(pass, issue.number).catch((error: unknown) => {
      if (endsPass(error) || !(error instanceof GitHubError) || error.trouble === 'unavailable') throw error;
    });
  }
  const kind = pass.ledger.issues.get(issue.number)?.closing?.kind ?? 'unknown';
  return kind === 'other' || kind === 'unknown' ? undefined : issue.number;
}

/** On a new database, an issue of ours can be listed before its flake is known, and pass for a person's. */
async function reclaim(pass: Pass, dossier: Dossier, issues: MirroredIssue[]): Promise<boolean> {
  const known = dossier.ties.length;
  for (const { number, body } of issues) {
    if (isOnline(pass) && body.includes(flakeMarker(dossier.id))) await reread(pass, number);
  }
  return dossier.ties.length > known;
}

/** Ties the flake to a person's issue that covers it, and returns whether there was one. */
export async function matchPeoplesIssues(pass: Pass, dossier: Dossier, at: Instant): Promise<boolean> {
  const { context, ledger, repo } = pass;
  const { judgement } = dossier;
  const isUnfiled = dossier.ties.length === 0 && whyNotFiled(judgement, repo.issues, at) === null;
  const newestRun = Math.max(...judgement.occurrences.map(({ run }) => run.id));
  // The day is part of it so that a new release's matching gets its turn.
  const unmatched = [ledger.listing.revision, newestRun, judgement.lastSeen, isUnfiled, Math.floor(at / DAY)].join();
  if (dossier.filing.unmatched === unmatched) return false;

  const issues = (await ledger.candidates(context.now())).filter(
    ({ number }) => !dossier.ties.some((tie) => tie.number === number),
  );
  if (await reclaim(pass, dossier, issues)) return true;
  const report = issues.length > 0 ? await loadReport(context.db, dossier.id, judgement) : null;
  const open = issues.filter(({ state }) => state === 'open');
  const number =
    report && (coveringIssue(report, open)?.number ?? (isUnfiled ? await closedReport(pass, report, issues) : null));
  if (number) await ledger.putTie(dossier, newTie(dossier.id, number, 'matched', context.now()));
  else await ledger.putFiling(dossier, { unmatched });
  return Boolean(number);
}

/** The closed issues that name the flake's test, newest first. */
export async function earlierIssues({ ledger }: Pass, report: FlakeReport): Promise<IssueAddress[]> {
  const [test] = report.tests;
  if (!test) return [];
  const closed = await ledger.closedIssues();
  const naming = new Set(issuesNamingTest(test.name, closed));
  return closed
    .filter(({ number }) => naming.has(number))
    .sort((a, b) => b.number - a.number)
    .slice(0, EARLIER_ISSUES_LINKED)
    .map((issue) => addressOf(ledger.scope.tracker, issue));
}

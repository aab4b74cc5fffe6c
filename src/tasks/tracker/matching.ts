import { coveringIssue, issuesNamingTest } from '../../issues/adoption/index.js';
import { whyNotFiled } from '../../issues/eligibility.js';
import { addressOf } from '../../issues/mirror.js';
import type { FlakeReport } from '../../model/flake.js';
import type { EarlierIssue, MirroredIssue } from '../../model/issue.js';
import { DAY, type Instant } from '../../model/time.js';
import { troubleOf } from '../../model/tracker.js';
import { loadFirstFailure } from '../../store/explanations/origins.js';
import { loadReport } from '../../store/flakes/reports.js';
import { type LooseIssue, loadLinks } from '../../store/tracker/links.js';
import { formerNamesOf } from '../../views/former-names.js';
import { rethrowIfGeneral } from './failures.js';
import { lacksClosing, lookUpClosing } from './lookups.js';
import type { FlakeState, Session } from './session.js';

const EARLIER_ISSUES_LINKED = 5;

/** A report that people dealt with while we watched still speaks for the flake: it may be fixed already, or refused. */
async function closedReport(
  session: Session,
  report: FlakeReport,
  issues: MirroredIssue[],
): Promise<number | undefined> {
  const { firstSeen, lastSeen } = report.judgement;
  const closed = issues.filter(({ closedAt }) => closedAt !== null && closedAt >= firstSeen);
  const issue = coveringIssue(
    report,
    closed.map((each) => ({ ...each, state: 'open' })),
  );
  if (!issue) return undefined;
  if (issue.createdAt <= lastSeen) return issue.number;

  if (session.isOnline && lacksClosing(session.mirror.get(issue.number))) {
    await lookUpClosing(session, issue.number).catch((error: unknown) => {
      rethrowIfGeneral(error);
      if ((troubleOf(error) ?? 'unavailable') === 'unavailable') throw error;
    });
  }
  const kind = session.mirror.get(issue.number)?.closing?.kind ?? 'unknown';
  return kind === 'other' || kind === 'unknown' ? undefined : issue.number;
}

/** An issue that covers the flake: a person's, or one of ours that has no flake. A search in vain is noted in `filing`. */
export async function findIssueFor(
  session: Session,
  flake: FlakeState,
  at: Instant,
  orphans: Set<LooseIssue>,
): Promise<number | null> {
  const { context, mirror, repo } = session;
  const { judgement, links } = flake;
  const isUnlinked = links.every(({ retired }) => retired === 'split');
  const isUnfiled =
    isUnlinked && (judgement.verdict === 'resolved' || whyNotFiled(judgement, repo.issues, at) === null);
  const newestRun = Math.max(...judgement.occurrences.map(({ run }) => run.id));
  const ours = isUnlinked ? [...orphans].flatMap(({ number }) => mirror.get(number) ?? []) : [];
  const { revision } = await mirror.listing();
  // The day is part of it so that a new release's matching gets its turn.
  const unmatched = [
    revision,
    links.length,
    ours.length,
    newestRun,
    judgement.lastSeen,
    isUnfiled,
    Math.floor(at / DAY),
  ].join();
  if (flake.filing.unmatched === unmatched) return null;

  const theirs = (await mirror.candidates()).filter(({ number }) => !links.some((link) => link.number === number));
  const report = ours.length + theirs.length > 0 ? await loadReport(context.db, flake.id, judgement) : null;
  const open = theirs.filter(({ state }) => state === 'open');
  const issue =
    report &&
    (coveringIssue(
      report,
      ours.filter(({ gone }) => !gone),
    ) ??
      coveringIssue(report, open));
  const number = issue?.number ?? (report && isUnfiled ? await closedReport(session, report, theirs) : null) ?? null;
  if (number === null) flake.filing.unmatched = unmatched;
  return number;
}

/** The closed issues that name the flake's test, and any for it under a former name. Newest first, with their fixes. */
export async function earlierIssues(session: Session, report: FlakeReport): Promise<EarlierIssue[]> {
  const { context, mirror, scope } = session;
  const [test] = report.tests;
  if (!test) return [];
  const former = await formerNamesOf(context.db, await loadFirstFailure(context.db, report.id));
  const closed = await mirror.closed();
  const any = former.length > 0 ? [...closed, ...(await mirror.candidates())] : [];
  const linked =
    former.length > 0
      ? await loadLinks(
          context.db,
          scope.tracker,
          former.map(({ flakeId }) => flakeId).filter((id) => id !== report.id),
        )
      : [];
  const found = new Set([
    ...issuesNamingTest(test.name, closed),
    ...former.flatMap(({ name }) => issuesNamingTest(name, any)),
    ...linked.map(({ link }) => link.number),
  ]);
  const numbers = [...found].sort((a, b) => b - a).slice(0, EARLIER_ISSUES_LINKED);
  await mirror.load(numbers);
  const earlier: EarlierIssue[] = [];
  for (const number of numbers) {
    const known = mirror.get(number);
    if (!known || known.gone) continue;
    // An issue is worth opening without this detail.
    if (session.isOnline && lacksClosing(known)) await lookUpClosing(session, number).catch(rethrowIfGeneral);
    const closing = mirror.get(number)?.closing;
    const fixedBy =
      closing?.kind === 'fixed' && closing.pull ? { repo: closing.repo ?? scope.tracker, number: closing.pull } : null;
    earlier.push({ ...addressOf(scope.tracker, known), ...(fixedBy && { fixedBy }) });
  }
  return earlier;
}

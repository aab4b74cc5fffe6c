import { type Audit, type AuditedIssue, type Case, caseOf, duplicatesAmong, statusOf } from '../advice/audit.js';
import { renderAudit } from '../advice/audit-text.js';
import { mainBranchOf } from '../advice/quarantine.js';
import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { flakesOfTests, latestFlakeIds, passesSince, suspectedAmong, titlesOf } from '../store/queries/audit.js';
import { latestBranches } from '../store/queries/quarantine.js';
import { loadTrackedFlakes, type TrackedFlake } from '../store/tracker/links.js';
import { askedRepo, textOptions } from './asked.js';
import { leadsAmong } from './company.js';
import { issuesOf } from './fixes.js';
import { flakeIssuesOf, type TrackerView } from './flake-issues.js';
import { skipsIn } from './skips.js';

/** An issue that names no test is compared with the errors of this many flakes. The sync compares it with all live ones. */
const FLAKES_COMPARED = 100;

async function casesOf({ db }: Context, { scope, found }: TrackerView): Promise<Case[]> {
  const hasNoLead = found.some(({ tests, linked }) => tests.length + linked.length === 0);
  const ids = [
    ...found.flatMap(({ linked }) => linked),
    ...(await flakesOfTests(
      db,
      found.flatMap(({ tests }) => tests.map(({ id }) => id)),
    )),
    ...(hasNoLead ? await latestFlakeIds(db, scope, FLAKES_COMPARED) : []),
  ];
  const candidates = await suspectedAmong(db, ids);
  return found.map(({ linked, ...each }) => caseOf(each, linked, candidates));
}

async function auditCases(
  context: Context,
  { scope: { repoId }, cite }: TrackerView,
  cases: Case[],
): Promise<AuditedIssue[]> {
  const { db } = context;
  const branch = mainBranchOf((await latestBranches(db, repoId, null)) ?? []);
  const skips = await skipsIn(context, { repoId, branch, job: null, testIds: cases.flatMap(({ testIds }) => testIds) });
  const audited: AuditedIssue[] = [];
  for (const each of cases) {
    const { issue, tests, testIds, jobs, flakes, lastFailedAt } = each;
    const { passes, lastRanAt } = await passesSince(db, repoId, { testIds, jobs, since: lastFailedAt ?? 0 });
    const skipped = skips.filter(({ testId }) => testIds.includes(testId)).map(({ since }) => since);
    const skippedSince = skipped.length > 0 && skipped.length === testIds.length ? Math.max(...skipped) : null;
    audited.push({
      ...cite(issue),
      ...statusOf(each, { passes, lastRanAt, skippedSince }, context.now()),
      ...{ lastFailedAt, passes },
      tests: [...new Set(tests.map(({ name }) => name))],
      flakeIds: flakes.map(({ id }) => id),
    });
  }
  return audited;
}

/** A closed issue speaks for its flake until that is back. */
async function unreportedAmong(
  context: Context,
  repo: RepoConfig,
  flakes: TrackedFlake[],
): Promise<Audit['unreported']> {
  const deserving = flakes.filter(
    ({ judgement, ruleIssue }) => ruleIssue === null && whyNotFiled(judgement, repo.issues, context.now()) === null,
  );
  const ids = deserving.map(({ id }) => id);
  const [issues, titles] = await Promise.all([issuesOf(context, ids), titlesOf(context.db, ids)]);
  return deserving.flatMap(({ id, judgement: { verdict, summary } }) => {
    const issue = issues.get(id) ?? null;
    const isReported = issue !== null && (issue.state === 'open' || issue.recurredAt === null);
    return isReported ? [] : { id, title: titles.get(id) ?? '', verdict, issue, reason: summary };
  });
}

/** Holds the tracker's open flake issues against the runs. */
export async function audit(context: Context, repoName: string | undefined): Promise<Audit & { markdown: string }> {
  const repo = askedRepo(context.config, repoName);
  const tracker = await flakeIssuesOf(context, repo);
  const [cases, tracked] = await Promise.all([
    casesOf(context, tracker),
    loadTrackedFlakes(context.db, tracker.scope, repo.issues, context.now()),
  ]);
  const [issues, leads] = await Promise.all([auditCases(context, tracker, cases), leadsAmong(context, [repo])]);
  const covered = new Set(cases.flatMap((each) => each.covered.map(({ id }) => leads.get(id) ?? id)));
  const unreported = await unreportedAmong(
    context,
    repo,
    tracked.filter(({ id }) => !covered.has(id) && !leads.has(id)),
  );
  const notes =
    tracker.error === null ? [] : ['The last sync with the tracker failed, so its issues may have changed since.'];
  const result = {
    repo: repo.repo,
    syncedAt: tracker.syncedAt,
    notes,
    issues,
    duplicates: duplicatesAmong(cases, leads),
    unreported,
  };
  return { ...result, markdown: renderAudit(result, textOptions(context, repo)) };
}

import pMap from 'p-map';
import type { IssueCase } from '../advice/audit.js';
import {
  type Audit,
  type AuditedIssue,
  concludeAudit,
  duplicatesAmong,
  lastToFail,
  statusOf,
} from '../advice/audit.js';
import { auditDocument } from '../advice/audit-document.js';
import type { Context } from '../context.js';
import { completenessOfJobs } from '../judge/completeness.js';
import { sum } from '../judge/rates.js';
import { WINDOW } from '../model/thresholds.js';
import { QUERIES_AT_ONCE } from '../store/db.js';
import { latestFlakeIds, runsOfTests } from '../store/queries/audit.js';
import { flakeIdsWith } from '../store/queries/flakes.js';
import { loadMainBranch } from '../store/queries/quarantine.js';
import { loadRecord } from '../store/runs/record.js';
import { knownFlakes } from './coverage.js';
import { casesOf, flakeIssuesOf, type TrackerView } from './flake-issues.js';
import type { Printed, Repo } from './repo.js';
import { printed, resolveRepo } from './repo.js';
import { skipsIn } from './skips.js';

/** An issue that names no test is compared with the errors of this many flakes. The sync compares it with all live ones. */
const FLAKES_COMPARED = 100;
/** A mass failure has thousands of tests, and a few of them tell which jobs run them. */
const TESTS_FOLLOWED = 50;

async function auditCases(
  context: Context,
  repo: Repo,
  { cite }: TrackerView,
  cases: IssueCase[],
): Promise<AuditedIssue[]> {
  const { db, now } = context;
  const branch = await loadMainBranch(db, repo.id);
  const [skips, record] = await Promise.all([
    skipsIn(context, { repoId: repo.id, branch, job: null, testIds: cases.flatMap(({ testIds }) => testIds) }),
    loadRecord(db, repo, now()),
  ]);
  async function auditCase(each: IssueCase): Promise<AuditedIssue> {
    const { issue, tests, testIds, flakes, covered } = each;
    const byJob = testIds.length > 0 ? await runsOfTests(db, repo.id, testIds.slice(0, TESTS_FOLLOWED)) : [];
    const lastRanAt = Math.max(0, ...byJob.map((job) => job.lastRanAt));
    const jobs = [
      ...byJob.flatMap((ran) => (ran.lastRanAt > lastRanAt - WINDOW ? ran.job : [])),
      ...flakes.flatMap((flake) => (flake.isSettled && testIds.length > 0 ? [] : flake.jobs)),
      // A job with no run read may run any test.
      ...record.watches.flatMap(({ job, configured, lastRunAt }) => (configured && lastRunAt === null ? job : [])),
    ];
    const skipped = skips.filter(({ testId }) => testIds.includes(testId)).map(({ since }) => since);
    const activity = {
      lastRanAt,
      passes: sum(byJob.map(({ passes }) => passes)),
      skippedSince: skipped.length > 0 && skipped.length === testIds.length ? Math.max(...skipped) : null,
      gaps: completenessOfJobs(jobs, lastToFail(each)?.progress.lastFailedAt ?? 0, record),
    };
    return {
      ...{ ...cite(issue), ...statusOf(each, activity, now()) },
      tests: [...new Set(tests.map(({ name }) => name))],
      flakeIds: flakes.filter((flake) => covered.includes(flake)).map(({ id }) => id),
    };
  }
  return pMap(cases, auditCase, { concurrency: QUERIES_AT_ONCE });
}

/** Holds the tracker's open flake issues against the runs. */
export async function audit(context: Context, repoName: string | undefined): Promise<Printed<Audit>> {
  const { db } = context;
  const repo = await resolveRepo(context, repoName);
  const tracker = await flakeIssuesOf(context, repo);
  const namesNothing = tracker.found.some(({ tests, linked }) => tests.length + linked.length === 0);
  const { cases } = await casesOf(
    context,
    tracker.found,
    namesNothing ? await latestFlakeIds(db, repo.id, FLAKES_COMPARED) : [],
  );
  const [issues, failing] = await Promise.all([
    auditCases(context, repo, tracker, cases),
    flakeIdsWith(db, repo.id, ['broken', 'flaky']).then((ids) => knownFlakes(context, ids)),
  ]);
  const covered = new Set(cases.flatMap((each) => each.covered.map(({ id }) => id)));
  const result: Audit = {
    ...{ ...concludeAudit(issues, tracker, context.now()), repo: repo.name, syncedAt: tracker.syncedAt, issues },
    duplicates: duplicatesAmong(cases),
    unreported: [...failing.values()]
      .filter(({ id, coverage }) => coverage.wants !== null && !covered.has(id))
      .map((flake) => ({ ...flake, reason: flake.coverage.why })),
  };
  return printed(context, result, auditDocument);
}

import pMap from 'p-map';
import type { AuditedFlake, IssueCase } from '../advice/audit.js';
import { caseOf } from '../advice/audit.js';
import { flakeIssuesAmong, type TestIssue } from '../advice/flake-issues.js';
import { trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { citationOf } from '../issues/mirror.js';
import { NotReadError } from '../model/errors.js';
import type { IssueCitation, MirroredIssue } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import { QUERIES_AT_ONCE } from '../store/db.js';
import { loadQuoted } from '../store/flakes/reports.js';
import { issuesOfTracker, linksInTracker, testNames, testsByFlake } from '../store/queries/audit.js';
import { findTracker } from '../store/tracker/lease.js';
import { knownFlakes } from './coverage.js';
import type { Repo } from './repo.js';

export type TrackerView = {
  syncedAt: Instant;
  /** Why it may be out of date. */
  error: string | null;
  found: (TestIssue & { linked: string[] })[];
  cite: (issue: MirroredIssue) => IssueCitation;
};

/** A repo's flake issues, as last read: the open ones, and with `closedSince` those closed since then. */
export async function flakeIssuesOf(context: Context, repo: Repo, closedSince?: Instant): Promise<TrackerView> {
  const { db } = context;
  const row = await findTracker(db, repo.tracker);
  if (!row?.complete) {
    const why =
      row?.error ??
      (context.forge.hasCredentials ? 'the next sync will' : 'that takes GitHub credentials, such as GITHUB_TOKEN');
    throw new NotReadError(`the issues of ${trackerOf(repo.settings)} have not been read yet: ${why}`);
  }
  const [issues, links, tests] = await Promise.all([
    issuesOfTracker(db, repo.tracker, closedSince),
    linksInTracker(db, repo.tracker),
    testNames(db, repo.id),
  ]);
  const own = links.filter(({ repoId }) => repoId === repo.id);
  const linked = new Set(own.map(({ number }) => number));
  // Several repos may share the tracker.
  const foreign = new Set(links.map(({ number }) => number).filter((number) => !linked.has(number)));
  const candidates = issues.filter(({ number }) => !foreign.has(number));
  const found = flakeIssuesAmong(candidates, tests, linked, repo.settings.issues).map((each) => ({
    ...each,
    linked: own.filter(({ number }) => number === each.issue.number).map(({ flakeId }) => flakeId),
  }));
  const syncedAt = Math.max(row.syncedAt ?? 0, row.listedThrough ?? 0) || context.now();
  return {
    syncedAt,
    error: row.error,
    found,
    cite: (issue) => citationOf(repo.tracker, issue, row.isPrivate === false),
  };
}

/** The flakes that these issues may be about, with `others`, and what each issue is about. */
export async function casesOf(
  context: Context,
  found: TrackerView['found'],
  others: string[],
): Promise<{ cases: IssueCase[]; flakes: AuditedFlake[] }> {
  const named = found.flatMap(({ tests }) => tests.map(({ id }) => id));
  const testIds = await testsByFlake(context.db, [...found.flatMap(({ linked }) => linked), ...others], named);
  const flakes = await pMap(
    (await knownFlakes(context, testIds.keys(), ['occurrences'])).values(),
    async (flake): Promise<AuditedFlake> => {
      context.signal?.throwIfAborted();
      const quoted = await loadQuoted(context.db, flake.id, flake.judgedAt);
      return { ...flake, ...quoted, testIds: testIds.get(flake.id) ?? [] };
    },
    { concurrency: QUERIES_AT_ONCE },
  );
  return { cases: found.map(({ linked, ...each }) => caseOf(each, linked, flakes)), flakes };
}

import { type FlakeIssue, flakeIssuesAmong } from '../advice/flake-issues.js';
import { type RepoConfig, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { citationOf } from '../issues/mirror.js';
import { NotReadError } from '../model/errors.js';
import type { IssueCitation, MirroredIssue } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import { issuesOfTracker, linksInTracker, testNames } from '../store/queries/audit.js';
import { findTracker } from '../store/tracker/lease.js';
import type { Scope } from '../store/tracker/links.js';
import { idOfRead } from './asked.js';

export type TrackerView = {
  scope: Scope;
  syncedAt: Instant;
  /** Why it may be out of date. */
  error: string | null;
  found: (FlakeIssue & { linked: string[] })[];
  cite: (issue: MirroredIssue) => IssueCitation;
};

/** A repo's flake issues, as last read: the open ones, and with `closedSince` those closed since then. */
export async function flakeIssuesOf(context: Context, repo: RepoConfig, closedSince?: Instant): Promise<TrackerView> {
  const { db } = context;
  const scope = { repoId: await idOfRead(context, repo), tracker: trackerOf(repo).toLowerCase() };
  const row = await findTracker(db, scope.tracker);
  if (!row?.complete) {
    const why =
      row?.error ??
      (context.forge.hasCredentials ? 'the next sync will' : 'that takes GitHub credentials, such as GITHUB_TOKEN');
    throw new NotReadError(`the issues of ${trackerOf(repo)} have not been read yet: ${why}`);
  }
  const [issues, links, tests] = await Promise.all([
    issuesOfTracker(db, scope.tracker, closedSince),
    linksInTracker(db, scope.tracker),
    testNames(db, scope.repoId),
  ]);
  const own = links.filter(({ repoId }) => repoId === scope.repoId);
  const linked = new Set(own.map(({ number }) => number));
  // Several repos may share the tracker.
  const foreign = new Set(links.map(({ number }) => number).filter((number) => !linked.has(number)));
  const candidates = issues.filter(({ number }) => !foreign.has(number));
  const found = flakeIssuesAmong(candidates, tests, linked, repo.issues).map((each) => ({
    ...each,
    linked: own.filter(({ number }) => number === each.issue.number).map(({ flakeId }) => flakeId),
  }));
  const syncedAt = Math.max(row.syncedAt ?? 0, row.listedThrough ?? 0) || context.now();
  return {
    scope,
    syncedAt,
    error: row.error,
    found,
    cite: (issue) => citationOf(scope.tracker, issue, row.isPrivate === false),
  };
}

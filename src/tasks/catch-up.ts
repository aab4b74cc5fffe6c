import type { Context } from '../context.js';
import { TrackerError } from '../model/tracker.js';
import { askedRepo } from '../views/repo.js';
import { syncIssues } from './sync-issues.js';
import { describeFailure } from './tracker/failures.js';
import { refreshMirror } from './tracker/refresh.js';

/** Brings our copy of a repo's issues up to date, and writes nothing to the tracker. Returns what kept it from that. */
export async function catchUpWithTracker(context: Context, repoName: string | undefined): Promise<string | null> {
  const repo = askedRepo(context.config, repoName);
  if (!context.forge.hasCredentials) return 'there are no GitHub credentials, so this goes by the issues already known';
  try {
    await refreshMirror(context, repo);
  } catch (error) {
    if (error instanceof TrackerError) return `GitHub could not be read: ${describeFailure(error)}`;
    throw error;
  }
  // In draft mode a sync only reads, and it finds out which issues cover which flakes, and how each was closed.
  return (await syncIssues(context, { ...repo, issues: { ...repo.issues, mode: 'draft' } })).error;
}

import { findRepo, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { bucketsOf } from '../group/buckets.js';
import type { LinkedIssue } from '../issues/actions.js';
import { governing } from '../issues/lifecycle.js';
import { distinct } from '../issues/links.js';
import { addressOf } from '../issues/mirror.js';
import type { IssueLink } from '../model/issue.js';
import { loadIssuesOf } from '../store/tracker/links.js';

function shown(tracker: string, { link, issue }: LinkedIssue): IssueLink {
  const { repo, number } = addressOf(tracker, issue);
  const { state, closedAt, closing, fix } = issue;
  return {
    repo,
    number,
    url: `https://github.com/${repo}/issues/${number}`,
    state,
    ours: issue.openedFor !== null,
    closedAt,
    closedAs: closing && closing.kind !== 'unknown' ? closing.kind : null,
    fix: fix && { commit: fix.commit, pull: fix.pull, at: fix.at },
    recurredAt: link.recurredAt,
    needsBackport: link.needsBackport,
  };
}

/** The issue that speaks for each of these flakes, in the tracker that its repo has now. */
export async function storedIssuesOf(
  { db, config }: Pick<Context, 'db' | 'config'>,
  flakeIds: string[],
): Promise<Map<string, IssueLink>> {
  const rows = (flakeIds.length > 0 ? await loadIssuesOf(db, flakeIds) : []).filter(({ repo, tracker }) => {
    const configured = findRepo(config, repo);
    return configured && trackerOf(configured).toLowerCase() === tracker;
  });
  const links = new Map<string, IssueLink>();
  for (const [id, linked] of bucketsOf(rows, (row) => row.id)) {
    const current = governing(distinct(linked));
    if (linked[0] && current && !current.issue.gone) links.set(id, shown(linked[0].tracker, current));
  }
  return links;
}

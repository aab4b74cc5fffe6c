import { type Aftermath, aftermathOf, branchesOf, type FixOutcome, fixOutcome, hasEnded } from '../advice/fix.js';
import { findRepo, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { bucketsOf } from '../group/buckets.js';
import type { LinkedIssue } from '../issues/actions.js';
import { governing } from '../issues/lifecycle.js';
import { distinct } from '../issues/links.js';
import { citationOf } from '../issues/mirror.js';
import { horizonOf } from '../judge/execution.js';
import type { IssueLink } from '../model/issue.js';
import { loadRunsOf } from '../store/flakes/executions.js';
import { basesTested, liveFlakesWithEndings, occurrencesOf, publicTrackers } from '../store/queries/endings.js';
import type { JudgedFlake } from '../store/queries/flakes.js';
import { findRepoId } from '../store/repos.js';
import { loadIssuesOf } from '../store/tracker/links.js';

type Reader = Pick<Context, 'db' | 'config'>;
type Tracked = { id: string; tracker: string; linked: LinkedIssue[]; aftermath: Aftermath | null };

/** The flakes' issues in the tracker that their repo has now, and what the runs have shown since those were closed. */
async function trackedAmong({ db, config }: Reader, flakeIds: string[]): Promise<Tracked[]> {
  const rows = (flakeIds.length > 0 ? await loadIssuesOf(db, flakeIds) : []).flatMap((row) => {
    const repo = findRepo(config, row.repo);
    return repo && trackerOf(repo).toLowerCase() === row.tracker
      ? { ...row, minFailures: repo.issues.min_failures }
      : [];
  });
  const failing = await occurrencesOf(
    db,
    rows.filter(hasEnded).map(({ id }) => id),
  );
  return [...bucketsOf(rows, ({ id }) => id)].flatMap(([id, linked]) => {
    const [[first], judgement] = [linked, failing.get(id)];
    if (!first) return [];
    const endings = linked.filter(hasEnded).map(({ link, issue }) => ({ ...issue, recurredAt: link.recurredAt }));
    return {
      id,
      tracker: first.tracker,
      linked,
      aftermath: judgement ? aftermathOf(judgement, endings, first.minFailures) : null,
    };
  });
}

/** The issue that speaks for each flake. Whether it is back or lacks a backport follows from the runs, whatever we wrote. */
export async function issuesOf(context: Reader, flakeIds: string[]): Promise<Map<string, IssueLink>> {
  const tracked = await trackedAmong(context, flakeIds);
  const open = tracked.length > 0 ? await publicTrackers(context.db) : new Set();
  const links = new Map<string, IssueLink>();
  for (const { id, tracker, linked, aftermath } of tracked) {
    const issue = governing(distinct(linked))?.issue;
    if (!issue || issue.gone) continue;
    const { state, closedAt, closing } = issue;
    const { fix = null, recurredAt = null, needsBackport = [] } = aftermath ?? {};
    links.set(id, {
      ...citationOf(tracker, issue, open.has(tracker)),
      ...{ state, closedAt, recurredAt, needsBackport },
      ours: issue.openedFor !== null,
      closedAs: closing && closing.kind !== 'unknown' ? closing.kind : null,
      fix: fix && { commit: fix.commit, pull: fix.pull, at: fix.at },
    });
  }
  return links;
}

/** The live flakes that came back after their issue was closed, or those that lack a backport. */
export async function flakeIdsThat(context: Reader, state: 'recurred' | 'needsBackport'): Promise<string[]> {
  const tracked = await trackedAmong(context, await liveFlakesWithEndings(context.db));
  return tracked
    .filter(({ aftermath }) => (state === 'recurred' ? aftermath?.recurredAt : aftermath?.needsBackport.length))
    .map(({ id }) => id);
}

/** Null unless a commit closed one of its issues. */
export async function fixOf(context: Context, { id, repo, judgement }: JudgedFlake): Promise<FixOutcome | null> {
  const { db } = context;
  const aftermath = (await trackedAmong(context, [id]))[0]?.aftermath;
  const fix = aftermath?.fix;
  const repoId = fix ? await findRepoId(db, repo) : null;
  if (!fix || repoId === null) return null;
  const now = Math.max(context.now(), judgement.judgedAt);
  const [{ executions, unsampled }, bases] = await Promise.all([
    loadRunsOf(db, { id, repoId }, { from: horizonOf(Math.min(judgement.lastSeen, fix.at), now), at: now }),
    basesTested(db, repoId, branchesOf(judgement), fix.at),
  ]);
  return fixOutcome(judgement, { ...aftermath, fix }, { executions, unsampled, bases }, now);
}

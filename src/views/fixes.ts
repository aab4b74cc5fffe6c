import { type Aftermath, aftermathOf, type FixOutcome, fixOutcome } from '../advice/fix.js';
import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { horizonOf } from '../judge/execution.js';
import type { IssueLink } from '../model/issue.js';
import { loadRunsOf } from '../store/flakes/executions.js';
import { type Among, endedFlakes } from '../store/queries/endings.js';
import type { JudgedFlake } from '../store/queries/flakes.js';
import { findRepoId } from '../store/repos.js';
import { storedIssuesOf } from './issue-links.js';

async function aftermathsOf({ db, config }: Context, among: Among): Promise<Map<string, Aftermath>> {
  const entries = (await endedFlakes(db, among)).map((flake): [string, Aftermath] => [
    flake.id,
    aftermathOf(flake, flake.endings, findRepo(config, flake.repo)?.issues.min_failures ?? 1),
  ]);
  return new Map(entries);
}

/** Each flake's issue. Whether it is back or lacks a backport follows from the runs, whatever we wrote there. */
export async function issuesOf(context: Context, ids: string[]): Promise<Map<string, IssueLink>> {
  if (ids.length === 0) return new Map();
  const [links, aftermaths] = await Promise.all([storedIssuesOf(context, ids), aftermathsOf(context, { ids })]);
  return new Map(
    [...links].map(([id, link]) => {
      const { fix = null, recurredAt = null, needsBackport = [] } = aftermaths.get(id) ?? {};
      return [
        id,
        { ...link, fix: fix && { commit: fix.commit, pull: fix.pull, at: fix.at }, recurredAt, needsBackport },
      ];
    }),
  );
}

/** The ids of the live flakes that came back after their issue was closed, and of those that lack a backport. */
export async function unsettledFlakes(
  context: Context,
  repoId: number | null,
): Promise<{ recurred: string[]; needsBackport: string[] }> {
  const all = [...(await aftermathsOf(context, { failingIn: repoId }))];
  return {
    recurred: all.filter(([, { recurredAt }]) => recurredAt !== null).map(([id]) => id),
    needsBackport: all.filter(([, { needsBackport }]) => needsBackport.length > 0).map(([id]) => id),
  };
}

/** Null unless a commit closed one of its issues. */
export async function fixOf(context: Context, { id, repo, judgement }: JudgedFlake): Promise<FixOutcome | null> {
  const aftermath = (await aftermathsOf(context, { ids: [id] })).get(id);
  const fix = aftermath?.fix;
  const repoId = fix ? await findRepoId(context.db, repo) : null;
  if (!fix || repoId === null) return null;
  const at = Math.max(context.now(), judgement.judgedAt);
  const from = horizonOf(Math.min(judgement.lastSeen, fix.at), at);
  const { executions } = await loadRunsOf(context.db, { id, repoId }, { from, at });
  return fixOutcome(judgement, { ...aftermath, fix }, executions, at);
}

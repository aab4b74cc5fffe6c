import type { Regrouping } from '../../issues/actions.js';
import { type Action, isRoutine } from '../../issues/plan.js';
import type { RemoteIssue } from '../../model/issue.js';
import { mergeAsDuplicate, survivorOf, undoDuplicate } from '../../store/flakes/merges.js';
import { withRepoLock } from '../../store/repos.js';
import { isDirty, loadLinks, saveLink } from '../../store/tracker/links.js';
import { judgeDirty, judgeForIssues } from '../judge.js';
import { changeIssue } from './change-issue.js';
import { openIssue } from './open-issue.js';
import { probeUnlisted } from './refresh.js';
import type { FlakeState, WritingSession } from './session.js';

/** What is to be gathered anew. With `read`, nothing was written yet: the issue has just been read again. */
export type Applied = { stale: 'all' | 'flake'; read?: RemoteIssue };

async function regroup({ context, repo, scope }: WritingSession, flakeId: string, action: Regrouping): Promise<void> {
  await withRepoLock(context.db, scope.repoId, async (tx) => {
    await (action.action === 'merge' ? mergeAsDuplicate(tx, flakeId, action.into) : undoDuplicate(tx, action.flakeId));
    await saveLink(tx, scope.tracker, { ...action.link, mergedFlake: action.action === 'merge' ? flakeId : null });
  });
  await judgeForIssues(context, repo);
}

/** An ingest may have merged it with a flake that has an issue. */
async function isStillUnfiled({ context, scope }: WritingSession, { id, links }: FlakeState): Promise<boolean> {
  if ((await survivorOf(context.db, id)) !== id) return false;
  return (await loadLinks(context.db, scope.tracker, [id])).length === links.length;
}

/** Step four. An issue is changed only on a plan made from `read`, its reading of a moment ago. */
export async function applyAction(
  session: WritingSession,
  flake: FlakeState,
  action: Exclude<Action, { action: 'none' | 'hold' }>,
  read: RemoteIssue | undefined,
): Promise<Applied> {
  switch (action.action) {
    case 'merge':
    case 'unmerge':
      await regroup(session, flake.id, action);
      return { stale: 'all' };
    case 'open':
      if ((await probeUnlisted(session)) || !(await isStillUnfiled(session, flake))) return { stale: 'all' };
      await openIssue(session, flake, action);
      return { stale: 'flake' };
  }
  if (action.action === 'close' && (await isDirty(session.context.db, flake.id))) {
    // A run has come in since it was judged.
    await judgeDirty(session.context, session.repo.repo);
    return { stale: 'all' };
  }
  if (isRoutine(action)) session.writer.requireRoomForRoutine();
  const { number } = action.issue;
  if (!read) {
    const reading = await session.mirror.reread(number);
    return { stale: 'flake', ...(typeof reading !== 'string' && { read: reading }) };
  }
  await changeIssue(session, flake, action, read);
  session.context.log.info('issue changed', { repo: session.scope.tracker, number, action: action.action });
  return { stale: action.action === 'split' ? 'all' : 'flake' };
}

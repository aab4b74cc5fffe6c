import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { renderPullComment } from '../../advice/pull-comment.js';
import type { PullReport } from '../../advice/pull-report.js';
import { DAY, MINUTE } from '../../model/time.js';
import { troubleOf } from '../../model/tracker.js';
import { listStalePulls, type PullCommentRow, savePullComment } from '../../store/tracker/pull-comments.js';
import { pullReport } from '../../views/pull-report.js';
import { keepComment } from './comments.js';
import { describeFailure, type Leftover, rethrowIfGeneral } from './failures.js';
import type { WritingSession } from './session.js';
import { textOptions } from './wording.js';

/** Older runs are history: a backfill must not wake their PRs. */
const RECENT = DAY;
const RETRY_DELAY = MINUTE;

/** That a PR's own failures are new is no news to its author. */
function hasKnownFailure({ failed }: PullReport): boolean {
  return failed.some(({ failures }) => failures.some(({ standing }) => standing !== 'new' && standing !== 'ignored'));
}

async function commentOnPull(session: WritingSession, row: PullCommentRow): Promise<PullCommentRow> {
  const report = await pullReport(session.context, session.repo.repo, row.pr);
  if (!report || (row.digest === null && !hasKnownFailure(report))) return row;
  const body = renderPullComment(report, await textOptions(session));
  const digest = bytesToHex(sha256(body));
  if (digest === row.digest || (await session.code.isPullClosed(row.pr))) return row;
  session.writer.requireRoomForRoutine();
  const address = { repo: session.repo.repo, number: row.pr };
  return { ...row, digest, commentId: await keepComment(session, address, { key: 'pull', body }, row.commentId) };
}

/** Keeps one comment on each open PR that a known flake or breakage has hit. */
export async function commentOnPulls(ofIssues: WritingSession): Promise<Leftover[]> {
  const { db, now, log, forge } = ofIssues.context;
  const { repo } = ofIssues.repo;
  const session = { ...ofIssues, tracker: forge.tracker(repo), code: forge.codeHost(repo) };
  session.writer.countRequestsOf(session.tracker, session.code);
  const leftovers: Leftover[] = [];
  for (const row of await listStalePulls(db, session.scope.repoId, now() - RECENT)) {
    if (row.retryAt !== null && row.retryAt > now()) {
      leftovers.push({ retryAt: row.retryAt });
      continue;
    }
    await session.writer.checkpoint();
    try {
      await savePullComment(db, { ...(await commentOnPull(session, row)), retryAt: null });
    } catch (cause) {
      rethrowIfGeneral(cause);
      const error = describeFailure(cause);
      log.warn('PR comment not written', { repo: session.repo.repo, pr: row.pr, error });
      const trouble = troubleOf(cause);
      // A refusal, as by a locked PR, will not change before the PR does.
      const retryAt = trouble === 'refused' ? null : now() + RETRY_DELAY;
      await savePullComment(db, { ...row, stamp: retryAt ? null : row.stamp, retryAt });
      if (retryAt) leftovers.push({ retryAt, error });
      // Every other PR would be refused too.
      if (trouble === 'permission') break;
    }
  }
  return leftovers;
}

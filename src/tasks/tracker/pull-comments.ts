import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { renderPullComment } from '../../advice/pull-comment.js';
import type { PullReport } from '../../advice/pull-report.js';
import { GitHubError } from '../../github/errors.js';
import { isPullClosed } from '../../github/repository.js';
import { DAY, MINUTE } from '../../model/time.js';
import { listStalePulls, type PullCommentRow, savePullComment } from '../../store/tracker/pull-comments.js';
import { pullReport } from '../../views/pull-report.js';
import { keepComment } from './comments.js';
import { endsPass, type Leftover, type WritingPass } from './pass.js';
import { describeFailure } from './setbacks.js';
import { textOptions } from './wording.js';

/** Older runs are history: a backfill must not wake their PRs. */
const RECENT = DAY;
const RETRY_DELAY = MINUTE;

/** That a PR's own failures are new is no news to its author. */
function hasKnownFailure({ failed }: PullReport): boolean {
  return failed.some(({ failures }) => failures.some(({ standing }) => standing !== 'new' && standing !== 'ignored'));
}

async function commentOnPull(pass: WritingPass, row: PullCommentRow): Promise<PullCommentRow> {
  const report = await pullReport(pass.context, pass.repo.repo, row.pr);
  if (!report || (row.digest === null && !hasKnownFailure(report))) return row;
  const body = renderPullComment(report, textOptions(pass));
  const digest = bytesToHex(sha256(body));
  if (digest === row.digest || (await isPullClosed(pass.github, row.pr))) return row;
  pass.requireRoomForRoutine();
  const address = { repo: pass.repo.repo, number: row.pr };
  return { ...row, digest, commentId: await keepComment(pass, address, { key: 'pull', body }, row.commentId) };
}

/** Keeps one comment on each open PR that a known flake or breakage has hit. */
export async function commentOnPulls(pass: WritingPass): Promise<Leftover[]> {
  const { db, now, log } = pass.context;
  const leftovers: Leftover[] = [];
  for (const row of await listStalePulls(db, pass.ledger.scope.repoId, now() - RECENT)) {
    if (row.retryAt !== null && row.retryAt > now()) {
      leftovers.push({ retryAt: row.retryAt });
      continue;
    }
    await pass.checkpoint();
    try {
      await savePullComment(db, { ...(await commentOnPull(pass, row)), retryAt: null });
    } catch (cause) {
      if (endsPass(cause)) throw cause;
      const error = describeFailure(cause);
      log.warn('PR comment not written', { repo: pass.repo.repo, pr: row.pr, error });
      const trouble = cause instanceof GitHubError ? cause.trouble : null;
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

import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import type { Check } from '../../advice/check.js';
import { renderPullComment } from '../../advice/check-document.js';
import { completenessOfJobs } from '../../judge/completeness.js';
import { DAY, MINUTE } from '../../model/time.js';
import { troubleOf } from '../../model/tracker.js';
import { loadRecord } from '../../store/runs/record.js';
import { listStalePulls, type PullCommentRow, savePullComment } from '../../store/tracker/pull-comments.js';
import { checkPull } from '../../views/check.js';
import { resolveRepo } from '../../views/repo.js';
import { keepComment } from './comments.js';
import { describeFailure, type Leftover, rethrowIfGeneral } from './failures.js';
import type { WritingSession } from './session.js';
import { trackerTextOptions } from './wording.js';

/** Older runs are history: a backfill must not wake their PRs. */
const RECENT = DAY;
const RETRY_DELAY = MINUTE;

/** That a PR's own failures are new is no news to its author, unless a retest has hidden one. */
function hasNews({ failures, addedFlakes, fixes }: Check): boolean {
  if (addedFlakes.length + fixes.length > 0) return true;
  return failures.some(({ standing }) => standing === 'flaky' || standing === 'broken' || standing === 'repeated');
}

async function commentOnPull(
  session: WritingSession,
  row: PullCommentRow,
  check: Check | null,
): Promise<PullCommentRow> {
  if (!check || (row.digest === null && !hasNews(check))) return row;
  const body = renderPullComment(check, await trackerTextOptions(session));
  const digest = bytesToHex(sha256(body));
  if (digest === row.digest || (await session.code.readPull(row.pr))?.isClosed) return row;
  session.writer.requireRoomForRoutine();
  const address = { repo: session.repo.repo, number: row.pr };
  return { ...row, digest, commentId: await keepComment(session, address, { key: 'pull', body }, row.commentId) };
}

/** Keeps one comment on each open PR that a known flake or breakage has hit, that cites one's issue, or that adds a flaky test. */
export async function commentOnPulls(ofIssues: WritingSession): Promise<Leftover[]> {
  const { db, now, log, forge } = ofIssues.context;
  const { repo } = ofIssues.repo;
  const session = { ...ofIssues, tracker: forge.tracker(repo), code: forge.codeHost(repo) };
  session.writer.countRequestsOf(session.tracker, session.code);
  const leftovers: Leftover[] = [];
  const resolved = await resolveRepo(session.context, repo);
  const record = await loadRecord(db, resolved, now());
  const jobs = record.watches.map(({ job }) => job);
  const doubts = completenessOfJobs(jobs, now() - RECENT, record).map(({ kind, job }) => `${kind} ${job}`);
  for (const row of await listStalePulls(db, resolved.id, now() - RECENT, doubts.sort().join())) {
    if (row.retryAt !== null && row.retryAt > now()) {
      leftovers.push({ retryAt: row.retryAt });
      continue;
    }
    await session.writer.checkpoint();
    try {
      const check = await checkPull(session.context, resolved, row.pr, record);
      await savePullComment(db, { ...(await commentOnPull(session, row, check)), retryAt: null });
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

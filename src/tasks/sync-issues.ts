import { setTimeout as sleep } from 'node:timers/promises';
import { type RepoConfig, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { type Instant, MINUTE, SECOND } from '../model/time.js';
import { TrackerError } from '../model/tracker.js';
import { ensureRepo } from '../store/repos.js';
import { noteSeen } from '../store/schedule.js';
import { addHint } from '../store/tracker/lease.js';
import { loadTrackedFlakes } from '../store/tracker/links.js';
import { namesOfQuarantineRules } from '../views/quarantine-rules.js';
import { judgeDirty } from './judge.js';
import { noteLeads } from './together.js';
import { syncBoard } from './tracker/board.js';
import { syncFlakes } from './tracker/driver.js';
import { backoff, describeFailure, type Leftover, SyncOver } from './tracker/failures.js';
import { loadStates } from './tracker/gather.js';
import { closeQuietOrphans, recallRuns } from './tracker/orphans.js';
import { commentOnPulls } from './tracker/pull-comments.js';
import { putFiling, undoMergesElsewhere } from './tracker/records.js';
import { refresh } from './tracker/refresh.js';
import { openSession, type WritingSession } from './tracker/session.js';
import { LEASE_RETRY, type Wait, Writer } from './tracker/writer.js';
import { unlessUnchanged } from './unchanged.js';
import { searchUpstream } from './upstream.js';

export type Synced = {
  writes: number;
  /** When another sync has work to do, even if nothing else happens by then. */
  retryAt: Instant | null;
  /** What keeps the tracker from being up to date. */
  error: string | null;
  /** It has found earlier runs that have to be read before it can go on. */
  awaitsRuns?: true;
  /** New issues wait for their flakes to be explained, at most until `retryAt`. */
  awaitsFindings?: true;
};

/** Remembers that a webhook named an issue, which the next sync then reads by its number. */
export async function noteIssueEvent({ db }: Context, trackerRepo: string, number: number): Promise<void> {
  await addHint(db, trackerRepo.toLowerCase(), number);
}

async function noteIncompleteListing(session: WritingSession): Promise<void> {
  const { context, scope, repo } = session;
  const note = `It waits until all the issues of ${scope.tracker} have been listed.`;
  for (const flake of await loadStates(
    session,
    await loadTrackedFlakes(context.db, scope, repo.issues, context.now()),
  )) {
    const isWaiting = flake.links.length === 0 && whyNotFiled(flake.judgement, repo.issues, context.now()) === null;
    if (isWaiting) await putFiling(session, flake, { note });
  }
}

const AWAITS_RUNS = 'awaits runs';

async function act(
  session: WritingSession,
  listedAt: Instant,
  mayWait: boolean,
): Promise<(Leftover | typeof AWAITS_RUNS)[]> {
  const { repo } = session;
  if (repo.issues.mode !== 'file') return syncFlakes(session, listedAt, mayWait);
  if ((await recallRuns(session)) > 0) return [AWAITS_RUNS];
  const left = await syncFlakes(session, listedAt, mayWait);
  // These would tell of a flake with no issue, and have to be edited in a moment.
  if (left.some(({ awaitsFindings }) => awaitsFindings)) return left;
  return [
    ...left,
    ...(await closeQuietOrphans(session)),
    ...(repo.issues.board ? await syncBoard(session, listedAt) : []),
    ...(repo.issues.pr_comments ? await commentOnPulls(session) : []),
  ];
}

/** Ends a sync that the tracker or its own limits cut short. */
async function giveUp({ now, log }: Context, writer: Writer, cause: TrackerError | SyncOver): Promise<Synced> {
  if (cause instanceof SyncOver) {
    await writer.release({ failedSyncs: 0 });
    return { writes: writer.writes, retryAt: cause.retryAt, error: null };
  }
  const failedSyncs = writer.row.failedSyncs + 1;
  const mustWait = cause.trouble === 'rate-limit' || cause.waitMs !== null;
  const retryAt = now() + (cause.waitMs ?? backoff(mustWait ? MINUTE : 2 * SECOND, failedSyncs));
  const error = describeFailure(cause);
  log.warn('issues not synced', { repo: writer.row.name, error });
  await writer.release({ error, failedSyncs, blockedUntil: mustWait ? retryAt : null });
  return { writes: writer.writes, retryAt, error };
}

/**
 * Brings a repo's issues in line with its stored verdicts, as far as one bounded sync can. In draft mode it only reads
 * the tracker. The tracker's faults are returned, not thrown. One that `isRoutine` ends after the listing if nothing has changed.
 * Whoever asks for `waitsForFindings` has the flakes explained, and syncs again.
 */
export async function syncIssues(
  context: Context,
  repo: RepoConfig,
  {
    wait = sleep,
    isRoutine = false,
    waitsForFindings = false,
  }: { wait?: Wait; isRoutine?: boolean; waitsForFindings?: boolean } = {},
): Promise<Synced> {
  const scope = { repoId: await ensureRepo(context.db, repo.repo), tracker: trackerKeyOf(repo) };
  await noteSeen(context.db, namesOfQuarantineRules(repo), context.now());
  if (await undoMergesElsewhere(context.db, scope)) await judgeDirty(context, repo.repo);
  await searchUpstream(context, repo, { isBounded: true });
  const asNeeded = <Left>(name: string, step: () => Promise<Left[]>): Promise<Left[]> =>
    isRoutine ? unlessUnchanged(context, repo, { name }, step) : step();
  // Pages and the API show what fails together even when the tracker cannot be read.
  const withoutTracker = (synced: Synced): Promise<Synced> =>
    asNeeded('leads', () => noteLeads(context, repo.repo).then(() => [])).then(() => synced);
  if (repo.issues.mode === 'draft' && !context.forge.hasCredentials)
    return withoutTracker({ writes: 0, retryAt: null, error: null });
  const writer = await Writer.take(context, scope.tracker, { wait, isBounded: true });
  if (!writer) return { writes: 0, retryAt: context.now() + LEASE_RETRY, error: null };

  const { blockedUntil } = writer.row;
  if (blockedUntil !== null && blockedUntil > context.now()) {
    await writer.release({});
    return withoutTracker({ writes: 0, retryAt: blockedUntil, error: writer.row.error });
  }
  try {
    const session = openSession(context, repo, { repoId: scope.repoId, writer });
    const listedAt = await refresh(session).finally(() => writer.row.complete || noteIncompleteListing(session));
    await writer.checkpoint({ syncedAt: context.now() });
    const left = await asNeeded('issues', () => act(session, listedAt, waitsForFindings));
    const leftovers = left.filter((each) => each !== AWAITS_RUNS);
    if (left.includes(AWAITS_RUNS)) {
      await writer.release({});
      return { writes: 0, retryAt: null, error: null, awaitsRuns: true };
    }
    const error = leftovers.find((each) => each.error)?.error ?? null;
    await writer.release({ error, failedSyncs: 0, blockedUntil: null });
    const retryAt = leftovers.length > 0 ? Math.min(...leftovers.map((each) => each.retryAt)) : null;
    const awaitsFindings = leftovers.some((each) => each.awaitsFindings);
    return { writes: writer.writes, retryAt, error, ...(awaitsFindings && { awaitsFindings }) };
  } catch (cause) {
    if (cause instanceof SyncOver) return giveUp(context, writer, cause);
    if (cause instanceof TrackerError) return withoutTracker(await giveUp(context, writer, cause));
    // If the database is what failed, the lease runs out by itself.
    await writer.release({ error: describeFailure(cause) }).catch(() => {});
    throw cause;
  }
}

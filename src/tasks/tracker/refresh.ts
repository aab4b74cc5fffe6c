import { setTimeout as sleep } from 'node:timers/promises';
import { type RepoConfig, trackerKeyOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import { OLD_BODY_LENGTH, RECENTLY_CLOSED } from '../../issues/mirror.js';
import type { RemoteIssue } from '../../model/issue.js';
import { DAY, type Instant, MINUTE } from '../../model/time.js';
import { REQUEST_TIMEOUT, TrackerError, troubleOf } from '../../model/tracker.js';
import { ensureRepo } from '../../store/repos.js';
import { loadIntents, saveFiling } from '../../store/tracker/filings.js';
import { removeHint } from '../../store/tracker/lease.js';
import { listUnclaimedBy, trimMirror } from '../../store/tracker/mirror.js';
import { trimPulls } from '../../store/tracker/pulls.js';
import { unlessUnchanged } from '../unchanged.js';
import { describeFailure, rethrowIfGeneral } from './failures.js';
import { listOwnPulls, notePulls } from './pulls.js';
import { openSession, type WritingSession } from './session.js';
import { Writer } from './writer.js';

/** A listing can run behind, so each one goes back this far over the last. */
const OVERLAP = 10 * MINUTE;
/** A listing that missed more issues and PRs than this is not late but broken. */
const MAX_UNLISTED = 20;

async function distrustListing(session: WritingSession): Promise<never> {
  await session.writer.checkpoint({ complete: false, listedThrough: null, resume: null });
  throw new TrackerError('unavailable', `GitHub's list of the issues of ${session.scope.tracker} is incomplete`);
}

/**
 * Asks for issues by number, which no late, empty or cut listing can hide: those after `afterNumber` that the mirror
 * lacks, until `misses` numbers beyond the listing turn out not to exist. Returns whether any was an issue.
 */
export async function probeUnlisted(
  session: WritingSession,
  { afterNumber = Infinity, misses = 1 } = {},
): Promise<boolean> {
  const { mirror, writer } = session;
  const listed = writer.row.highestNumber;
  const first = Math.max(Math.min(afterNumber, listed), listed - MAX_UNLISTED) + 1;
  await mirror.load(Array.from({ length: 2 * MAX_UNLISTED }, (_, offset) => first + offset));

  let found = false;
  let highestNumber = listed;
  for (let number = first, unlisted = 0; number <= highestNumber + misses; number++) {
    if (mirror.get(number)?.gone !== null) {
      const reading = await session.mirror.reread(number);
      if (reading === 'hidden') continue;
      found ||= reading !== 'deleted' && !reading.isPull;
      if (number > listed && ++unlisted === MAX_UNLISTED) await distrustListing(session);
    }
    highestNumber = Math.max(highestNumber, number);
  }
  if (highestNumber > listed) await session.writer.checkpoint({ highestNumber });
  return found;
}

/** Asks for the highest numbers that the listing skipped. Most are discussions, or were deleted or transferred. */
async function probeGaps(
  session: WritingSession,
  seen: Set<number>,
  afterNumber: number,
  highest: number,
): Promise<void> {
  let [asked, unlisted] = [0, 0];
  for (let number = highest; number > afterNumber && asked < MAX_UNLISTED; number--) {
    if (seen.has(number)) continue;
    asked++;
    const reading = await session.mirror.reread(number);
    if (typeof reading !== 'string' && reading.number === number) unlisted++;
  }
  if (unlisted === MAX_UNLISTED) await distrustListing(session);
}

/** While nothing happens in a tracker, each listing repeats its last changes. Their copies need not be loaded each time. */
async function takeOverlap({ context, repo, mirror }: WritingSession, issues: RemoteIssue[]): Promise<void> {
  if (issues.every(({ isPull }) => isPull)) return;
  const step = { name: 'listing', input: JSON.stringify(issues) };
  await unlessUnchanged(context, repo, step, () => mirror.takeListed(issues).then(() => []));
}

/** Lists every issue at first, then those that changed. Goes on where it stopped. */
async function listChanges(session: WritingSession, startedAt: Instant): Promise<void> {
  const { tracker, mirror, writer } = session;
  const { listedThrough, resume, complete } = writer.row;
  const since = listedThrough === null ? null : listedThrough - OVERLAP;
  const knownUpTo = complete || resume ? writer.row.highestNumber : 0;
  const seen = new Set<number>();
  let { highestNumber } = writer.row;
  let newest = resume?.newest ?? null;
  let url = resume?.url;
  do {
    const { issues, next } = await tracker.list(since, url).catch(async (error: unknown) => {
      // A stored page's address can expire.
      if (troubleOf(error) === 'refused') await writer.checkpoint({ resume: null });
      throw error;
    });
    await (complete && !next ? takeOverlap(session, issues) : mirror.takeListed(issues));
    await notePulls(session.context, session.scope.tracker, issues);
    for (const { number, updatedAt } of issues) {
      seen.add(number);
      highestNumber = Math.max(highestNumber, number);
      newest = Math.max(newest ?? 0, updatedAt);
    }
    url = next ?? undefined;
    if (url) await writer.checkpoint({ resume: { url, startedAt, newest }, highestNumber });
  } while (url);

  await probeGaps(session, seen, knownUpTo, highestNumber);
  if (!complete) {
    const { isPrivate } = await tracker.describe();
    await writer.checkpoint({ highestNumber, isPrivate });
    await probeUnlisted(session);
  }
  await writer.checkpoint({
    complete: true,
    // Only what was seen moves the mark, so an empty answer loses nothing.
    listedThrough: newest === null ? listedThrough : Math.min(newest, startedAt),
    resume: null,
    highestNumber: Math.max(highestNumber, writer.row.highestNumber),
  });
}

/** Reads the issues that webhooks named, and those whose author has been declared a former account of ours. */
async function readNamed({ context, repo, scope, mirror, writer }: WritingSession): Promise<void> {
  const unclaimed = await listUnclaimedBy(context.db, scope.tracker, repo.issues.former_accounts);
  for (const number of [...writer.row.hints, ...unclaimed]) {
    await writer.checkpoint();
    // Removed first, so that an event that arrives during the reading is kept.
    await removeHint(context.db, scope.tracker, number);
    await mirror.reread(number).catch((error: unknown) => {
      rethrowIfGeneral(error);
      context.log.warn('issue not read', { repo: scope.tracker, number, error: describeFailure(error) });
    });
  }
}

/** By then, a request that was sent has either created its issue or never will. */
export const intentEndsAt = ({ intent }: { intent: { at: Instant } }): Instant => intent.at + 2 * REQUEST_TIMEOUT;

/** After gathering, which takes up the issues that these intents led to. */
export async function dropEndedIntents({ context, scope }: WritingSession, listedAt: Instant): Promise<void> {
  for (const open of await loadIntents(context.db, scope)) {
    if (listedAt >= intentEndsAt(open)) await saveFiling(context.db, scope.tracker, open.flakeId, { intent: null });
  }
}

/** Step one. The mirror then holds every change made before the time that this returns. */
export async function refresh(session: WritingSession): Promise<Instant> {
  const { context, scope, tracker, writer } = session;
  const { resume, syncedAt, complete } = writer.row;
  const startedAt = resume?.startedAt ?? context.now();
  await listChanges(session, startedAt);
  await readNamed(session);
  if (scope.tracker !== session.repo.repo.toLowerCase()) await listOwnPulls(session, OVERLAP);

  const intents = await loadIntents(context.db, scope);
  const afterNumber = Math.min(...intents.map(({ intent }) => intent.afterNumber));
  // An earlier sync may have created an issue. A discussion may have taken the next number, and reads as a miss.
  if (intents.length > 0) await probeUnlisted(session, { afterNumber, misses: 3 });

  if (Math.floor((syncedAt ?? 0) / DAY) !== Math.floor(context.now() / DAY)) {
    await trimMirror(context.db, scope.tracker, context.now() - RECENTLY_CLOSED, OLD_BODY_LENGTH);
    await trimPulls(context.db, scope.repoId, context.now() - RECENTLY_CLOSED);
    if (complete) await writer.checkpoint({ isPrivate: (await tracker.describe()).isPrivate });
  }
  return startedAt;
}

/** Step one by itself, for as long as it takes. While a sync holds the lease, the mirror is left to that. */
export async function refreshMirror(context: Context, repo: RepoConfig): Promise<void> {
  const repoId = await ensureRepo(context.db, repo.repo);
  const writer = await Writer.take(context, trackerKeyOf(repo), { wait: sleep, isBounded: false });
  if (writer) await refresh(openSession(context, repo, { repoId, writer })).finally(() => writer.release({}));
}

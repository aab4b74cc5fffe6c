import { isInPeoplesHands, LATELY, lastFailureIn, ORPHAN_CLOSING, wasWatchedThroughout } from '../../issues/orphans.js';
import type { MirroredIssue } from '../../model/issue.js';
import { sourceOf } from '../../model/source.js';
import { QUIET_PERIOD, WINDOW } from '../../model/thresholds.js';
import { DAY, MINUTE } from '../../model/time.js';
import { loadWatches } from '../../store/runs/watch.js';
import { loadLooseIssues } from '../../store/tracker/links.js';
import { findCitedJobs, hasOnlyPassed } from '../../store/tracker/orphans.js';
import { owedRunsSince } from '../poll.js';
import { commentOnce } from './comments.js';
import { describeFailure, type Leftover, rethrowIfGeneral } from './failures.js';
import type { Session, WritingSession } from './session.js';

const RETRY_DELAY = 10 * MINUTE;

/** Our open issues whose flake the database does not know. */
export async function findOrphans({ context, scope, mirror }: Session): Promise<MirroredIssue[]> {
  const unknown = (await loadLooseIssues(context.db, scope)).filter(({ owner }) => owner === null);
  await mirror.load(unknown.map(({ number }) => number));
  return unknown
    .flatMap(({ number }) => mirror.get(number) ?? [])
    .filter(({ state, gone }) => state === 'open' && !gone);
}

/** Our text keeps names from turning into mentions by invisible characters. */
const plainBody = ({ body }: MirroredIssue): string => body.replace(/\p{Cf}/gu, '');

/**
 * Lists the jobs that orphans cite back to before their last failure, so that their flakes are found and judged like
 * any other. All of those runs are read, since the cited ones alone would give a false rate. Returns how many are owed.
 */
export async function recallRuns(session: WritingSession): Promise<number> {
  const { context, repo, writer } = session;
  const retained = context.now() - context.config.retention_days * DAY;
  let owed = 0;
  for (const issue of await findOrphans(session)) {
    const lastFailure = lastFailureIn(issue);
    if (lastFailure <= retained) continue;
    const cited = await findCitedJobs(context.db, repo.repo, plainBody(issue));
    const unlisted = cited.filter(({ listedSince }) => (listedSince ?? 0) > lastFailure);
    for (const job of new Map(unlisted.map((each) => [`${each.source} ${each.feed}`, each])).values()) {
      await writer.checkpoint();
      const since = Math.max(retained, lastFailure - WINDOW);
      const runs = await owedRunsSince(context, sourceOf(context.sources, job), job.feed, since).catch(
        (error: unknown) => {
          context.log.warn('earlier runs not listed', { job: job.job, error: describeFailure(error) });
          return [];
        },
      );
      owed += runs.length;
    }
  }
  return owed;
}

async function hasStayedAway(
  { context: { db, now }, repo, scope: { repoId } }: Session,
  issue: MirroredIssue,
): Promise<boolean> {
  const [body, quietSince] = [plainBody(issue), now() - QUIET_PERIOD];
  if (lastFailureIn(issue) > quietSince) return false;
  const jobs = (await findCitedJobs(db, repo.repo, body)).map(({ job }) => job);
  if (!wasWatchedThroughout(await loadWatches(db, repoId, now(), jobs), now())) return false;
  return hasOnlyPassed(db, { repoId, body, jobs }, { quietSince, passedSince: now() - LATELY });
}

async function close(session: WritingSession, { number, createdAt }: MirroredIssue): Promise<void> {
  const { context, tracker, mirror, writer } = session;
  const remote = await mirror.reread(number);
  if (typeof remote === 'string' || remote.state !== 'open') return;
  if (isInPeoplesHands(remote, await tracker.comments(remote), context.now())) return;
  // With no link to hold an owed comment, the comment goes first.
  await commentOnce(session, remote, { key: `close:${createdAt}:orphan`, body: ORPHAN_CLOSING });
  await mirror.take(
    number,
    await writer.write(() => tracker.edit(remote, { state: 'closed', stateReason: 'completed' })),
  );
}

/** For those whose runs are gone for good. One that was left open is considered again once it has rested for a day. */
export async function closeQuietOrphans(session: WritingSession): Promise<Leftover[]> {
  const { now } = session.context;
  const leftovers: Leftover[] = [];
  for (const issue of await findOrphans(session)) {
    if (now() - issue.readAt < DAY || !(await hasStayedAway(session, issue))) continue;
    await session.writer.checkpoint();
    await close(session, issue).catch((error: unknown) => {
      rethrowIfGeneral(error);
      leftovers.push({ retryAt: now() + RETRY_DELAY, error: describeFailure(error) });
    });
  }
  return leftovers;
}

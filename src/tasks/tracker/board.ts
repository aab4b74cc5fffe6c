import { digest } from '../../group/digest.js';
import { BOARD_TITLE, currentBoard, withBoardPart } from '../../issues/board.js';
import type { BoardRecord, IssueText, MirroredIssue } from '../../model/issue.js';
import { DAY, type Instant } from '../../model/time.js';
import { troubleOf } from '../../model/tracker.js';
import { findTracker } from '../../store/tracker/lease.js';
import { boardOf } from '../../views/board.js';
import { backoff, describeFailure, FIRST_DELAY, type Leftover, rethrowIfGeneral } from './failures.js';
import { intentEndsAt, probeUnlisted } from './refresh.js';
import type { Session, WritingSession } from './session.js';

/** `body` is our part alone. */
export type PlannedBoard = IssueText & { action: 'open' | 'update'; reason: string; issue: number | null };

/** The mirror's copy of a body is cut and masked, so what we last saw there counts too. */
function isCurrent(board: MirroredIssue, part: string, { written }: BoardRecord): boolean {
  if (written?.number === board.number && written.updatedAt >= board.updatedAt) return written.digest === digest(part);
  return withBoardPart(board.body, part) === board.body;
}

/** What is to be written to the board, if anything. It goes by what is stored. */
export async function planBoard({ context, repo, scope, mirror }: Session): Promise<PlannedBoard | null> {
  if (!repo.issues.board) return null;
  const board = currentBoard(await mirror.boards());
  if (board?.state === 'closed') return null;
  const body = await boardOf(context, repo);
  if (!board) return { action: 'open', reason: 'There is no board yet.', issue: null, title: BOARD_TITLE, body };
  if (isCurrent(board, body, (await findTracker(context.db, scope.tracker))?.board ?? {})) return null;
  return { action: 'update', reason: 'The board is out of date.', issue: board.number, title: board.title, body };
}

async function noteWritten(
  { writer }: WritingSession,
  { number, updatedAt }: MirroredIssue,
  part: string,
): Promise<void> {
  await writer.store({ board: { written: { number, updatedAt, digest: digest(part) } } });
}

/** As for a flake's issue: it commits an intent, creates the issue with its marker, and records the number. */
async function open(session: WritingSession, { title, body }: PlannedBoard): Promise<void> {
  const { context, scope, tracker, mirror, writer } = session;
  const before = writer.row.board;
  const commitIntent = () =>
    writer.store({ board: { ...before, intent: { at: context.now(), afterNumber: writer.row.highestNumber } } });
  const remote = await writer
    .write(() => tracker.create({ title, body, labels: [] }), commitIntent)
    .catch(async (error: unknown) => {
      if ((troubleOf(error) ?? 'unavailable') !== 'unavailable') await writer.store({ board: before });
      throw error;
    });
  await noteWritten(session, await mirror.take(remote.number, remote), body);
  context.log.info('board opened', { repo: scope.tracker, number: remote.number });
}

/** False if the board turned out to be gone. */
async function update(session: WritingSession, number: number, part: string): Promise<boolean> {
  const { tracker, mirror, writer } = session;
  writer.requireRoomForRoutine();
  const remote = await mirror.reread(number);
  if (typeof remote === 'string' || remote.state === 'closed') return false;
  const body = withBoardPart(remote.body, part);
  const edited = body === remote.body ? remote : await writer.write(() => tracker.edit(remote, { body }));
  await noteWritten(session, await mirror.take(number, edited), part);
  return true;
}

async function write(session: WritingSession, listedAt: Instant): Promise<Leftover[]> {
  const { context, mirror, writer } = session;
  const { intent } = writer.row.board;
  // No listing tells of a deletion.
  const known = currentBoard(await mirror.boards());
  if (known && context.now() - known.readAt > DAY) await mirror.reread(known.number);
  if (!currentBoard(await mirror.boards())) await probeUnlisted(session, intent && { ...intent, misses: 3 });

  const planned = await planBoard(session);
  if (!planned) return [];
  if (planned.issue !== null)
    return (await update(session, planned.issue, planned.body)) ? [] : [{ retryAt: context.now() }];
  if (intent && listedAt < intentEndsAt({ intent })) return [{ retryAt: intentEndsAt({ intent }) }];
  await open(session, planned);
  return [];
}

/** Keeps the tracker's board current, after the issues that it lists. The mirror was refreshed at `listedAt`. */
export async function syncBoard(session: WritingSession, listedAt: Instant): Promise<Leftover[]> {
  const { context, scope, writer } = session;
  const { failure } = writer.row.board;
  if (failure && failure.retryAt > context.now()) return [failure];
  await writer.checkpoint();
  try {
    return await write(session, listedAt);
  } catch (cause) {
    rethrowIfGeneral(cause);
    const attempts = (failure?.attempts ?? 0) + 1;
    const error = `the board could not be written: ${describeFailure(cause)}`;
    const next = { error, attempts, retryAt: context.now() + backoff(FIRST_DELAY, attempts) };
    context.log.warn('board not written', { repo: scope.tracker, error });
    await writer.store({ board: { ...writer.row.board, failure: next } });
    return [next];
  }
}

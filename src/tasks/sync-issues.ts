import { setTimeout as sleep } from 'node:timers/promises';
import { type RepoConfig, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { GitHub } from '../github/client.js';
import { hasCredentials } from '../github/credentials.js';
import { GitHubError } from '../github/errors.js';
import { OLD_BODY_LENGTH, RECENTLY_CLOSED } from '../issues/mirror.js';
import { DAY, type Instant, MINUTE, SECOND } from '../model/time.js';
import { ensureRepo } from '../store/repos.js';
import { addHint, removeHint } from '../store/tracker/lease.js';
import { trimMirror } from '../store/tracker/mirror.js';
import { loadIntents } from '../store/tracker/ties.js';
import { judgeDirty } from './judge.js';
import { intentEndsAt, settleIntents } from './tracker/apply-open.js';
import { noteIncompleteListing } from './tracker/filing.js';
import { Ledger } from './tracker/ledger.js';
import { listChanges } from './tracker/listing.js';
import { reread } from './tracker/observe.js';
import { endsPass, type Leftover, PassOver, type WritingPass } from './tracker/pass.js';
import { commentOnPulls } from './tracker/pull-comments.js';
import { Round } from './tracker/round.js';
import { backoff, describeFailure } from './tracker/setbacks.js';
import { LEASE_RETRY, type Wait, Writer } from './tracker/writer.js';

/** Each merge of duplicates takes a round. */
const MAX_ROUNDS = 5;

export type Synced = {
  writes: number;
  /** When another pass has work to do, even if nothing else happens by then. */
  retryAt: Instant | null;
  /** What keeps GitHub from being up to date. */
  error: string | null;
};

/** Remembers that a webhook named an issue, which the next pass then reads by its number. */
export async function noteIssueEvent({ db }: Context, trackerRepo: string, number: number): Promise<void> {
  await addHint(db, trackerRepo.toLowerCase(), number);
}

async function readHints(pass: WritingPass, hints: number[]): Promise<void> {
  for (const number of hints) {
    await pass.checkpoint();
    // Removed first, so that an event that arrives during the reading is kept.
    await removeHint(pass.context.db, pass.ledger.scope.tracker, number);
    await reread(pass, number).catch((error: unknown) => {
      if (endsPass(error)) throw error;
      pass.context.log.warn('issue not read', { repo: pass.github.repo, number, error: describeFailure(error) });
    });
  }
}

async function syncFlakes(pass: WritingPass, listedAt: Instant): Promise<Leftover[]> {
  const { context, ledger, repo } = pass;
  for (let rounds = 0; rounds < MAX_ROUNDS; rounds++) {
    const inDoubt = await settleIntents(pass, listedAt);
    const round = new Round(pass, new Set(inDoubt.map(({ owner }) => owner)));
    await round.run();
    if (round.isOutdated) {
      await judgeDirty(context, repo.repo);
      continue;
    }
    const intents = await loadIntents(context.db, ledger.scope);
    const setbacks = round.dossiers.flatMap(({ filing }) => filing.setback ?? []);
    return [...setbacks, ...intents.map((open) => ({ retryAt: intentEndsAt(open) }))];
  }
  return [{ retryAt: context.now() }];
}

async function runPass(context: Context, repo: RepoConfig, writer: Writer): Promise<Leftover[]> {
  const { db, env, now } = context;
  const { row } = writer;
  const github = new GitHub(env, trackerOf(repo), now);
  const pass: WritingPass = {
    context,
    repo,
    github,
    ledger: new Ledger(db, { repoId: await ensureRepo(db, repo.repo), tracker: row.name }, { row, dry: false }),
    checkpoint: (progress) => writer.checkpoint(progress),
    write: (send, prepare) => writer.write(send, prepare),
    requireRoomForRoutine: () => writer.requireRoomForRoutine(),
  };
  writer.clients.push(github);

  const listedAt = row.resume?.startedAt ?? now();
  try {
    await listChanges(pass);
  } finally {
    if (!pass.ledger.listing.complete) await noteIncompleteListing(pass);
  }
  await readHints(pass, row.hints);
  if (Math.floor((row.syncedAt ?? 0) / DAY) !== Math.floor(now() / DAY)) {
    await trimMirror(db, row.name, now() - RECENTLY_CLOSED, OLD_BODY_LENGTH);
  }
  await writer.checkpoint({ syncedAt: now() });

  const leftovers = await syncFlakes(pass, listedAt);
  if (repo.issues.mode !== 'file' || !repo.issues.pr_comments) return leftovers;
  const ofPulls = new GitHub(env, repo.repo, now);
  writer.clients.push(ofPulls);
  return [...leftovers, ...(await commentOnPulls({ ...pass, github: ofPulls }))];
}

/** Ends a pass that GitHub or its own limits cut short. */
async function giveUp({ now, log }: Context, writer: Writer, cause: GitHubError | PassOver): Promise<Synced> {
  if (cause instanceof PassOver) {
    await writer.release({ failedPasses: 0 });
    return { writes: writer.writes, retryAt: cause.retryAt, error: null };
  }
  const failedPasses = writer.row.failedPasses + 1;
  const mustWait = cause.trouble === 'rate-limit' || cause.waitMs !== null;
  const retryAt = now() + (cause.waitMs ?? backoff(mustWait ? MINUTE : 2 * SECOND, failedPasses));
  const error = describeFailure(cause);
  log.warn('issues not synced', { repo: writer.row.name, error });
  await writer.release({ error, failedPasses, blockedUntil: mustWait ? retryAt : null });
  return { writes: writer.writes, retryAt, error };
}

/**
 * Brings a repo's issues in line with its stored verdicts, as far as one bounded pass can. In draft mode it only reads
 * GitHub. GitHub's faults are returned, not thrown.
 */
export async function syncIssues(
  context: Context,
  repo: RepoConfig,
  { wait = sleep }: { wait?: Wait } = {},
): Promise<Synced> {
  if (repo.issues.mode === 'draft' && !hasCredentials(context.env)) return { writes: 0, retryAt: null, error: null };
  const writer = await Writer.take(context, trackerOf(repo).toLowerCase(), wait);
  if (!writer) return { writes: 0, retryAt: context.now() + LEASE_RETRY, error: null };

  const { blockedUntil } = writer.row;
  if (blockedUntil !== null && blockedUntil > context.now()) {
    await writer.release({});
    return { writes: 0, retryAt: blockedUntil, error: writer.row.error };
  }
  try {
    const leftovers = await runPass(context, repo, writer);
    const error = leftovers.find((each) => each.error)?.error ?? null;
    await writer.release({ error, failedPasses: 0, blockedUntil: null });
    const retryAt = leftovers.length > 0 ? Math.min(...leftovers.map((each) => each.retryAt)) : null;
    return { writes: writer.writes, retryAt, error };
  } catch (cause) {
    if (cause instanceof GitHubError || cause instanceof PassOver) return giveUp(context, writer, cause);
    // If the database is what failed, the lease runs out by itself.
    await writer.release({ error: describeFailure(cause) }).catch(() => {});
    throw cause;
  }
}

import { and, eq, isNull, ne, type SQL, sql } from 'drizzle-orm';
import type { RunFacts, SourcedRun } from '../../model/run.js';
import type { RunPlace } from '../../model/source.js';
import { type Instant, SECOND } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runs } from '../schema/runs.js';
import { millis, timestamp } from '../sql.js';
import { givingUp, HOLD } from './pending.js';
import { headsKey, pullOf } from './refs.js';

/** One try at reading a run. It is the run's current attempt until it reports, or until a newer one begins. */
export type Attempt = SourcedRun & {
  runId: number;
  beganAt: Instant;
  hintedAt: Instant;
  /** Attempts before this one that failed, or never reported back. */
  failedBefore: number;
  /** An estimate, unless it is ingested or awaited. */
  startedAt: Instant;
  /** The last attempt found it, and had to wait. */
  isAwaited: boolean;
  /** What an earlier reading has stored, if any. */
  stored: { fileCount: number; incomplete: boolean; namesTests: boolean } | null;
  /** It was given up for a fault, and this is one more try. */
  isAbandoned: boolean;
};

/** Timers and queues may deliver a little early. */
const EARLY = SECOND / 2;

const isCurrent = ({ runId, beganAt }: Attempt): SQL => sql`id = ${runId} and reading_since = ${timestamp(beganAt)}`;

/** Null if nothing is owed or, unless `forced`, if the run is not due or is being read. */
export async function beginAttempt(db: Db, runId: number, now: Instant, forced: boolean): Promise<Attempt | null> {
  const wentSilent = sql`reading_since <= ${timestamp(now - HOLD)}`;
  const isFree = sql`due_at <= ${timestamp(now + EARLY)} and coalesce(${wentSilent}, true)`;
  const [row] = await queryRows<Omit<Attempt, 'runId' | 'beganAt' | 'hintedAt'> & { hintedAt: Instant | null }>(
    db,
    sql`update runs set reading_since = ${timestamp(now)}, attempts = attempts + coalesce(${wentSilent}, false)::int
      where id = ${runId} and ${forced ? sql`due_at is not null` : isFree}
      returning source, job, build, bucket, path, ${millis(sql`hinted_at`)} as "hintedAt",
        attempts as "failedBefore", ${millis(sql`started_at`)} as "startedAt",
        case when state = 'ingested' then json_build_object(
          'fileCount', file_count, 'incomplete', incomplete, 'namesTests', set_id is not null) end as stored,
        state = 'pending' and type is not null and attempts = 0 as "isAwaited", state = 'abandoned' as "isAbandoned"`,
  );
  return row ? { ...row, runId, beganAt: now, hintedAt: row.hintedAt ?? now } : null;
}

export type Postponement = {
  reason: string;
  dueAt: Instant;
  /** Zero for a wait, which ends a streak of failures. */
  attempts: number;
  /** What is known of the run by now, in place of a link and an estimate. */
  known?: (RunFacts & { repoId: number }) | undefined;
};

function knownColumns(known: RunFacts & { repoId: number }): Partial<typeof runs.$inferInsert> {
  const { repoId, bucket, path, type, branch, base, pulls, startedAt, finishedAt } = known;
  const code = { type, branch, base, pulls, pr: pullOf(known), heads: headsKey(pulls) };
  return { repoId, bucket, path, ...code, startedAt: startedAt ?? undefined, finishedAt };
}

/** Returns when the run is due: sooner than asked, if a hint came meanwhile. Null if the attempt was overtaken. */
export async function postponeAttempt(db: Db, attempt: Attempt, next: Postponement): Promise<Instant | null> {
  const { known } = next;
  const hintedMeanwhile = sql`${runs.hintedAt} > ${timestamp(attempt.hintedAt)}`;
  const [row] = await db
    .update(runs)
    .set({
      state: attempt.isAbandoned ? 'pending' : undefined,
      reason: sql`case when ${runs.state} <> 'ingested' then ${next.reason} end`,
      attempts: next.attempts,
      dueAt: sql`case when ${hintedMeanwhile} then ${runs.dueAt} else ${timestamp(next.dueAt)} end`,
      claimedAt: null,
      readingSince: null,
      ...(known && !attempt.stored && knownColumns(known)),
    })
    .where(isCurrent(attempt))
    .returning({ dueAt: runs.dueAt });
  return row?.dueAt ?? null;
}

/** Notes what a run that could not be read has tested, so that answers about other code need not doubt themselves. */
export async function notePlace(
  db: Db,
  { runId }: Attempt,
  place: RunPlace | (RunFacts & { repoId: number }),
): Promise<void> {
  const isNew = 'repoId' in place ? undefined : isNull(runs.type);
  await db
    .update(runs)
    .set('repoId' in place ? knownColumns(place) : place)
    .where(and(eq(runs.id, runId), ne(runs.state, 'ingested'), isNew));
}

/** False if the attempt was overtaken. */
export async function abandonAttempt(
  db: Db,
  attempt: Attempt,
  reason: string,
  retryAt: Instant | null,
): Promise<boolean> {
  const rows = await queryRows(
    db,
    sql`update runs set ${givingUp(reason, retryAt)} where ${isCurrent(attempt)} returning 1`,
  );
  return rows.length > 0;
}

/** Forgets a run but for its name. `scope` identifies the configuration that has no place for it. */
export async function dropRun(db: Db, { runId, beganAt }: Attempt, scope: string): Promise<void> {
  await db.execute(sql`
    with dropped as (delete from runs where id = ${runId} and state <> 'ingested' returning source, job, build)
    insert into dropped_runs (source, job, build, scope, dropped_at)
    select source, job, build, ${scope}, ${timestamp(beganAt)} from dropped
    on conflict (job, build, source) do update set scope = excluded.scope, dropped_at = excluded.dropped_at`);
}

/** The repo whose runs the job has given so far. */
export async function repoOfJob(db: Db, { source, job }: SourcedRun): Promise<string | null> {
  const [row] = await queryRows<{ name: string }>(
    db,
    sql`select repos.name from jobs join repos on repos.id = repo_id where jobs.name = ${job} and source = ${source}`,
  );
  return row?.name ?? null;
}

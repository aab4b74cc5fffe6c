import { and, desc, eq, gt, inArray, isNotNull, isNull, lt, type SQL, sql } from 'drizzle-orm';
import type { Background, Explanation } from '../../model/explanation.js';
import type { StoredFailure } from '../../model/flake.js';
import type { Onset, Verdict } from '../../model/judgement.js';
import type { Pull, RunRef } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { explanations, flakeBackgrounds } from '../schema/explanations.js';
import { flakes } from '../schema/flakes.js';
import { failures, runs, tests } from '../schema/runs.js';
import { millis, timestamp } from '../sql.js';

const LATEST_FAILURES = 200;

/** Changes whenever the flake is judged again. */
const stamp = sql<string>`concat(${millis(sql`${flakes.judgedAt}`)}, ' ', ${millis(sql`${flakes.lastSeen}`)}, ' ', ${flakes.rank})`;

export type DueFlake = {
  id: string;
  verdict: Verdict;
  firstSeen: Instant;
  lastSeen: Instant;
  onset: Onset | null;
  stamp: string;
  basis: string | null;
};

/** The flakes that were judged since explaining last looked at them, worst first. */
export function loadDueFlakes(db: Db, repoId: number, limit: number): Promise<DueFlake[]> {
  return db
    .select({
      id: flakes.id,
      verdict: sql<Verdict>`${flakes.verdict}`,
      firstSeen: sql<Instant>`${millis(sql`${flakes.firstSeen}`)}`,
      lastSeen: sql<Instant>`${millis(sql`${flakes.lastSeen}`)}`,
      onset: sql<Onset | null>`${flakes.judgement}->'onset'`,
      stamp,
      basis: flakeBackgrounds.basis,
    })
    .from(flakes)
    .leftJoin(flakeBackgrounds, eq(flakeBackgrounds.flakeId, flakes.id))
    .where(
      and(
        eq(flakes.repoId, repoId),
        isNull(flakes.mergedInto),
        isNotNull(flakes.verdict),
        sql`${flakeBackgrounds.doneFor} is distinct from ${stamp}`,
      ),
    )
    .orderBy(sql`${flakes.verdict} in ('flaky', 'broken') desc`, desc(flakes.rank), desc(flakes.lastSeen), flakes.id)
    .limit(limit);
}

export async function markDone(
  db: Db,
  { id, stamp }: DueFlake,
  news?: { basis: string | null; background: Background },
): Promise<void> {
  const set = { doneFor: stamp, ...news };
  await db
    .insert(flakeBackgrounds)
    .values({ flakeId: id, ...set })
    .onConflictDoUpdate({ target: flakeBackgrounds.flakeId, set });
}

export type FailedRun = { runId: number; startedAt: Instant; ingestedAt: Instant; pulls: Pull[]; isExplained: boolean };

export type ClaimedFailure = StoredFailure & { testId: number | null; attempts: number };

/** A flake's latest runs that failed as a whole, and all since then that were explained for it. */
export function loadFailedRuns(db: Db, flakeId: string, since: Instant): Promise<FailedRun[]> {
  const recent = sql`from failures where flake_id = ${flakeId} and started_at >= ${timestamp(since)}`;
  return queryRows<FailedRun>(
    db,
    sql`with explained as (select run_id ${recent} and exists (
            select from explanations where failure_id = failures.id and explanation is not null))
        select id::float8 as "runId", ${millis(sql`started_at`)} as "startedAt", ${millis(sql`ingested_at`)} as "ingestedAt",
          pulls, id in (select run_id from explained) as "isExplained"
        from runs where result <> 'success' and id in (
          (select run_id ${recent} order by started_at desc limit ${LATEST_FAILURES}) union select run_id from explained)
        order by id`,
  );
}

export async function countRunsClaimed(db: Db, repoId: number, since: Instant): Promise<number> {
  const [row] = await db
    .select({ runs: sql<number>`count(distinct ${failures.runId})::int` })
    .from(explanations)
    .innerJoin(failures, eq(failures.id, explanations.failureId))
    .where(and(gt(explanations.claimedAt, since), eq(failures.repoId, repoId)));
  return row?.runs ?? 0;
}

type Claim = { runId: number; flakeId: string; now: Instant; staleBefore: Instant; limit: number };

/**
 * Takes the first failure of each flake in a run, those of `flakeId` before all, so that the run is read once.
 * Empty if another attempt has that flake's.
 */
export function claimFailures(db: Db, { runId, flakeId, now, staleBefore, limit }: Claim): Promise<ClaimedFailure[]> {
  const firsts = sql`select distinct on (flake_id) id, flake_id from failures
    where run_id = ${runId} and flake_id is not null order by flake_id, status, id`;
  const isFree: SQL = sql`not exists (select from explanations where failure_id = firsts.id
    and (explanation is not null or claimed_at >= ${timestamp(staleBefore)}))`;
  return db.transaction(async (tx) => {
    const free = await queryRows<{ id: number; isAsked: boolean }>(
      tx,
      sql`select id::float8, flake_id = ${flakeId} as "isAsked" from (${firsts}) firsts where ${isFree} order by 2 desc, 1 limit ${limit}`,
    );
    if (!free[0]?.isAsked) return [];
    const claimed = await tx
      .insert(explanations)
      .values(free.map(({ id }) => ({ failureId: id, claimedAt: now })).sort((a, b) => a.failureId - b.failureId))
      .onConflictDoUpdate({
        target: explanations.failureId,
        set: { claimedAt: now, attempts: sql`${explanations.attempts} + 1` },
        setWhere: and(isNull(explanations.explanation), lt(explanations.claimedAt, staleBefore)),
      })
      .returning({ id: explanations.failureId });
    const { id, testId, suite, message, location, status, details } = failures;
    return tx
      .select({
        id,
        testId,
        name: tests.name,
        suite,
        message,
        location,
        status,
        details,
        run: runRefColumns,
        attempts: explanations.attempts,
      })
      .from(failures)
      .innerJoin(explanations, eq(explanations.failureId, id))
      .innerJoin(runs, eq(runs.id, failures.runId))
      .leftJoin(tests, eq(tests.id, failures.testId))
      .where(
        inArray(
          id,
          claimed.map((row) => row.id),
        ),
      )
      .orderBy(id);
  });
}

export async function storeExplanation(
  db: Db,
  failureId: number,
  explanation: Explanation,
  lacksBaseline: boolean,
): Promise<void> {
  await db.update(explanations).set({ explanation, lacksBaseline }).where(eq(explanations.failureId, failureId));
}

/** The flake's failures in these runs that were explained with no passing run to compare with. */
export function loadUncompared(
  db: Db,
  flakeId: string,
  runIds: number[],
): Promise<{ id: number; testId: number | null; run: RunRef }[]> {
  return db
    .select({ id: failures.id, testId: failures.testId, run: runRefColumns })
    .from(failures)
    .innerJoin(explanations, eq(explanations.failureId, failures.id))
    .innerJoin(runs, eq(runs.id, failures.runId))
    .where(and(eq(failures.flakeId, flakeId), inArray(failures.runId, runIds), explanations.lacksBaseline));
}

export async function forgetExplanation(db: Db, failureId: number): Promise<void> {
  await db.delete(explanations).where(and(eq(explanations.failureId, failureId), explanations.lacksBaseline));
}

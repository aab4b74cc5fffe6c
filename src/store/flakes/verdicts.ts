import { and, desc, eq, gt, inArray, isNotNull, isNull, lte, type SQL, sql } from 'drizzle-orm';
import type { Ruling } from '../../judge/judge.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { authorIn } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { failures, runs } from '../schema/runs.js';
import { bigints } from '../sql.js';
import { storeAttributions } from './attributions.js';

/** How many runs of the job, before a run and after it, have their flakes judged again. */
const NEIGHBOURS = 3;
/** Of this many runs that started last, one finished last or nearly so. */
const LATEST_RUNS = 50;

/** From this value of `dirty` on, a flake's verdict may have changed. Below it, only time or passes have been added. */
const URGENT = 2;

const flakeColumns = {
  id: flakes.id,
  repoId: flakes.repoId,
  kind: flakes.kind,
  title: flakes.title,
  ruleIssue: flakes.ruleIssue,
  externalIssue: flakes.externalIssue,
  dirty: flakes.dirty,
  judgement: flakes.judgement,
  regroupedAfter: flakes.regroupedAfter,
};
export type StoredFlake = Pick<typeof flakes.$inferSelect, keyof typeof flakeColumns>;

/**
 * Marks the flakes whose verdict these runs can change: their own, those that they may prove (same PR heads), those whose
 * streak they may cut (neighbouring runs), those that wait for their jobs, and those whose passes an issue counts. Other rates catch up in the daily sweep.
 */
export async function markForJudging(tx: Db, runIds: number[]): Promise<void> {
  const neighbours = (side: SQL, direction: SQL): SQL => sql`
    select near.id from run, lateral (
      select r.id from runs r
      where r.job = run.job and r.source = run.source and (r.started_at, r.id) ${side} (run.started_at, run.id) and r.result is not null
      order by r.started_at ${direction}, r.id ${direction} limit ${NEIGHBOURS}) near`;
  await tx.execute(sql`
    with run as (select id, repo_id, source, job, started_at, pr, heads from runs where id = any(${bigints(runIds)})),
    related as (
      select id from run
      union select r.id from run join runs r on r.repo_id = run.repo_id and r.pr = run.pr and r.job = run.job
      union select r.id from run join runs r on run.pr is null and r.job = run.job and r.heads = run.heads
        and r.started_at between run.started_at - interval '1 day' and run.started_at + interval '1 day'
      union ${neighbours(sql`<`, sql`desc`)}
      union ${neighbours(sql`>`, sql`asc`)}),
    touched as (
      select flake_id from failures where run_id = any(array(select id from related))
      union select id from flakes where watched_jobs is not null and watched_jobs && array(select job from run))
    update flakes set dirty = case when id = any(array(select flake_id from touched)) then ${URGENT} else greatest(dirty, 1) end
    where id = any(array(
      select flake_id from touched
      union select id from flakes where verdict = 'flaky' and repo_id = any(array(select repo_id from run))
        and case when exists (select from flake_issues where flake_id = flakes.id)
          then judgement -> 'jobs' ?| array(select job from run) end))`);
}

/** Whether a run that was just stored should not wait for the schedule: a verdict of its repo, or its PR's comment, may change. */
export async function callsForSettling(db: Db, runId: number): Promise<boolean> {
  const rows = await queryRows(
    db,
    sql`select from runs r where id = ${runId} and (result <> 'success'
      or exists (select from flakes where repo_id = r.repo_id and dirty >= ${URGENT})
      or exists (select from pull_comments where repo_id = r.repo_id and pr = r.pr))`,
  );
  return rows.length > 0;
}

export async function markDirty(db: Db, flakeId: string): Promise<void> {
  await db
    .update(flakes)
    .set({ dirty: sql`${flakes.dirty} + 1` })
    .where(eq(flakes.id, flakeId));
}

const isUnsettled = sql`(${flakes.verdict} <> 'resolved' or not ${flakes.judgement} ? 'isSettled')`;

/** A flake that `isSettled` stays as it is until it fails again. */
export async function markJudgedBefore(db: Db, repoId: number, time: Instant): Promise<void> {
  const stale = db
    .select({ id: flakes.id })
    .from(flakes)
    .where(
      and(
        eq(flakes.repoId, repoId),
        eq(flakes.dirty, 0),
        sql`(${lte(flakes.judgedAt, time)} or (${flakes.verdict} in ('flaky', 'broken') and ${flakes.judgement} ? 'awaitsPoll'))`,
        isUnsettled,
      ),
    )
    // A locked flake is being judged or marked already, and waiting for it could deadlock with an ingest.
    .for('no key update', { skipLocked: true });
  await db.update(flakes).set({ dirty: 1 }).where(inArray(flakes.id, stale));
}

const author = authorIn(sql`pull`);
const authorsOfFailures = sql`from failures f join runs r on r.id = f.run_id
  left join jsonb_array_elements(r.pulls) pull on true where f.flake_id = flakes.id`;

/** Of a row of `flakes`: merged code or a second author shows it. One PR can make thousands for which neither holds. */
export const hasSecondWitness = sql`(
  select first.author is null or exists (select ${authorsOfFailures} and ${author} is distinct from first.author)
  from (select ${author} as author ${authorsOfFailures} limit 1) first) is not false`;

/** New flakes and those with fresh failures come first, so that a sweep does not delay an issue. */
export async function listDirty(db: Db, repoId: number, limit: number, witnessedOnly = false): Promise<string[]> {
  const rows = await db
    .select({ id: flakes.id })
    .from(flakes)
    .where(and(eq(flakes.repoId, repoId), sql`${flakes.dirty} > 0`, witnessedOnly ? hasSecondWitness : undefined))
    .orderBy(sql`(select max(f.started_at) from failures f where f.flake_id = flakes.id) desc nulls last`, flakes.id)
    .limit(limit);
  return rows.map(({ id }) => id);
}

export async function findStored(db: Db, id: string): Promise<StoredFlake | undefined> {
  const [flake] = await db.select(flakeColumns).from(flakes).where(eq(flakes.id, id));
  return flake;
}

export async function findStoredOfFailure(db: Db, failureId: number): Promise<StoredFlake | undefined> {
  const [flake] = await db
    .select(flakeColumns)
    .from(failures)
    .innerJoin(flakes, eq(flakes.id, failures.flakeId))
    .where(eq(failures.id, failureId));
  return flake;
}

/** A page of the flakes that have not been merged into another. */
export function listSurvivors(db: Db, repoId: number, afterId: string, limit: number): Promise<StoredFlake[]> {
  return db
    .select(flakeColumns)
    .from(flakes)
    .where(and(eq(flakes.repoId, repoId), isNull(flakes.mergedInto), gt(flakes.id, afterId)))
    .orderBy(flakes.id)
    .limit(limit);
}

/** The flakes whose verdict time and passes can still change. */
export function countUnsettled(db: Db, repoId: number): Promise<number> {
  return db.$count(flakes, and(eq(flakes.repoId, repoId), isNull(flakes.mergedInto), isUnsettled));
}

export async function latestFinish(db: Db, repoId: number): Promise<Instant> {
  const rows = await db
    .select({ finishedAt: runs.finishedAt })
    .from(runs)
    .where(and(eq(runs.repoId, repoId), isNotNull(runs.finishedAt)))
    .orderBy(desc(runs.startedAt))
    .limit(LATEST_RUNS);
  return Math.max(0, ...rows.map(({ finishedAt }) => finishedAt ?? 0));
}

/**
 * Judges a flake if it is still marked, holding its row meanwhile. So another judge cannot overwrite a newer verdict,
 * and a run ingested meanwhile marks it again afterwards. A null ruling means that it has no failures left.
 */
export function rejudge(
  db: Db,
  flakeId: string,
  rule: (tx: Db, flake: StoredFlake) => Promise<(Ruling & { title: string }) | null>,
): Promise<boolean> {
  return db.transaction(async (tx) => {
    const [flake] = await tx
      .select(flakeColumns)
      .from(flakes)
      .where(and(eq(flakes.id, flakeId), gt(flakes.dirty, 0)))
      .for('no key update');
    if (!flake) return false;
    const ruling = await rule(tx, flake);
    const judgement = ruling?.judgement ?? null;
    if (ruling) await storeAttributions(tx, flakeId, ruling.failures);
    await tx
      .update(flakes)
      .set({
        dirty: 0,
        judgement,
        title: ruling?.title ?? flake.title,
        watchedJobs: ruling?.watchedJobs.length ? ruling.watchedJobs : null,
        verdict: judgement?.verdict ?? null,
        rank: judgement?.rank ?? 0,
        prsBlocked: judgement?.prsBlocked ?? 0,
        firstSeen: judgement?.firstSeen ?? null,
        lastSeen: judgement?.lastSeen ?? null,
        judgedAt: judgement?.judgedAt ?? null,
      })
      .where(eq(flakes.id, flakeId));
    return true;
  });
}

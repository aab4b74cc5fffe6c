import type { SQL, SQLWrapper } from 'drizzle-orm';
import { and, eq, gte, isNotNull, sql } from 'drizzle-orm';
import type { AttributedRun, Attribution, Verdict } from '../../model/judgement.js';
import type { FailureStatus } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { equals, isAmong } from '../queries/filters.js';
import { runRefColumns } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { failures, runs } from '../schema/runs.js';
import { bigints, texts } from '../sql.js';
import { rowsOf } from './merges.js';

/** Rows from before `failures` begin stay as they are: those runs have left the evidence, but a report may count them. */
export async function storeAttributions(tx: Db, flakeId: string, failures: readonly AttributedRun[]): Promise<void> {
  const given = failures.map(({ run, attribution }) => ({ id: run.id, attribution }));
  // A run that is locked is being pruned.
  await tx.execute(sql`
    insert into attributions (flake_id, run_id, attribution)
    select ${flakeId}, runs.id, given.attribution
    from ${rowsOf(given, sql`id bigint, attribution text`)} join runs on runs.id = given.id
    where runs.id = any(${bigints(given.map(({ id }) => id))}) and given.attribution is distinct from (
      select attribution from attributions where flake_id = ${flakeId} and run_id = given.id)
    for key share of runs skip locked
    on conflict (run_id, flake_id) do update set attribution = excluded.attribution`);
}

/**
 * The attribution of a row of `failures`. Null while its flake has yet to be judged with it. One that judging has
 * passed over was too old to be evidence.
 */
export function attributionOf(failure: { flakeId: SQLWrapper; runId: SQLWrapper }): SQL<Attribution | null> {
  return sql`coalesce(
    (select a.attribution from attributions a where a.run_id = ${failure.runId} and a.flake_id = ${failure.flakeId}),
    (select 'unproven' from flakes judged where judged.id = ${failure.flakeId} and judged.dirty = 0))`;
}

export type FlakeFailure = AttributedRun & { flakeId: string; verdict: Verdict | null };

type Period = { repoId: number; since: Instant; branch?: string | undefined; job?: string | undefined };

function isInPeriod({ repoId, since, branch, job }: Period): SQL | undefined {
  const ofPlace = and(equals(runs.branch, branch), equals(runs.job, job));
  const ofRuns = (inRepo?: SQL): SQL =>
    sql`select ${runs.id} from ${runs} where ${and(ofPlace, inRepo, gte(runs.startedAt, since))}`;
  // A job's runs come from an index alone. Outside `case`, the repo would have the planner read all its failures.
  if (job !== undefined)
    return and(isAmong(failures.runId, ofRuns()), sql`case when ${eq(failures.repoId, repoId)} then true end`);
  return and(
    eq(failures.repoId, repoId),
    gte(failures.startedAt, since),
    ofPlace && sql`${failures.runId} in (${ofRuns(eq(runs.repoId, repoId))})`,
  );
}

/** Each run in which each flake showed, oldest first. One that has not been judged yet is unproven. */
export function loadFlakeFailures(db: Db, wanted: Period | { flakeIds: string[] }): Promise<FlakeFailure[]> {
  const where = 'flakeIds' in wanted ? sql`${failures.flakeId} = any(${texts(wanted.flakeIds)})` : isInPeriod(wanted);
  const status = sql<FailureStatus>`min(${failures.status})`.as('status');
  const shown = db.$with('shown').as(
    db
      .select({ flakeId: failures.flakeId, runId: failures.runId, status })
      .from(failures)
      .where(and(where, isNotNull(failures.flakeId)))
      .groupBy(failures.flakeId, failures.runId),
  );
  // Given only joins, the planner reads every repo's runs and flakes to find these.
  const attribution = attributionOf({ flakeId: sql`shown.flake_id`, runId: runs.id });
  return db
    .with(shown)
    .select({
      flakeId: sql<string>`shown.flake_id`,
      verdict: sql<Verdict | null>`(select verdict from ${flakes} where ${flakes}.id = shown.flake_id)`,
      status: shown.status,
      attribution: sql<Attribution>`coalesce(${attribution}, 'unproven')`,
      run: runRefColumns,
    })
    .from(shown)
    .innerJoin(runs, eq(runs.id, shown.runId))
    .where(isAmong(runs.id, sql`select run_id from shown`))
    .orderBy(runs.startedAt, runs.id);
}

import { type SQL, sql } from 'drizzle-orm';
import type { RunFacts } from '../../model/run.js';
import { WINDOW_DAYS } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { timestamp } from '../sql.js';
import { headsKey, pullOf } from './refs.js';

/** How far, in runs of the job, each reason to read a green run in full reaches. */
export type Reach = {
  /** Its tests are unknown if none of this many runs before it was read. */
  knownTests: number;
  /** This many of a job's runs are read in any window, so that a job which runs seldom hides no retry. */
  leastRead: number;
  /** Runs of merged code after a failure, and before one, show where a breakage ends and begins. */
  afterFailure: number;
  /** After the failure of a flake with an issue, a fix or a closing waits for passes. */
  afterFiled: number;
  /** A job is known to retry specs if it did within this many, before or after. */
  afterRetry: number;
};

const A_WINDOW = sql.raw(`interval '${WINDOW_DAYS} days'`);
/** The run `n` says something of tests, or may yet. */
const COUNTS = sql`n.state <> 'abandoned' and n.result is distinct from 'aborted' and n.result is distinct from 'conflict'`;

/** Up to `limit` runs of the job on one side of the run `g`. */
function neighbours(side: '<' | '>', limit: number, condition = sql`true`): SQL {
  const order = sql.raw(side === '<' ? 'desc' : 'asc');
  return sql`select n.id, n.unsampled from runs n
    where n.job = g.job and n.source = g.source and (n.started_at, n.id) ${sql.raw(side)} (g.started_at, g.id) and n.id <> g.id
      and ${COUNTS} and ${condition}
    order by n.started_at ${order}, n.id ${order} limit ${limit}`;
}

const anyFailed = (runs: SQL, how = sql`true`): SQL =>
  sql`exists (select from (${runs}) near, lateral (
    select from failures f where f.run_id = near.id and f.test_id is not null and ${how} limit 1) failed)`;

/** Whether the passes or retries of the green run `g` bear on a failure. */
function bearsOnFailure(reach: Reach): SQL {
  const onBranch = sql`n.state = 'ingested' and n.branch is not distinct from g.branch`;
  const merged = sql`n.heads is null and ${onBranch}`;
  const isRetry = sql`f.status = 'flaked'`;
  // A later head of a PR that failed tells whether a push mended it.
  const sameCode = sql`select n.id from runs n
    where n.job = g.job and n.source = g.source and n.result in ('failure', 'error')
      and n.started_at between g.started_at - ${A_WINDOW} and g.started_at + ${A_WINDOW}
      and (n.heads = g.heads or n.pr = g.pr or (g.heads is null and n.heads is null and n.base = g.base))`;
  return sql`(${anyFailed(sameCode)}
    or (g.heads is null and (${anyFailed(neighbours('<', reach.afterFailure, merged))} or ${anyFailed(neighbours('>', 1, merged))}))
    or ${anyFailed(neighbours('<', 1, onBranch))} or ${anyFailed(neighbours('>', 1, onBranch))}
    or ${anyFailed(neighbours('<', reach.afterRetry), isRetry)} or ${anyFailed(neighbours('>', reach.afterRetry), isRetry)})`;
}

/** Whether reading all of this green run would decide something, by what is stored now. */
export async function decidesSomething(
  db: Db,
  run: Pick<RunFacts, 'type' | 'pulls' | 'base' | 'branch' | 'startedAt'> & { id: number },
  reach: Reach,
): Promise<boolean> {
  const { id, pulls, base, branch, startedAt } = run;
  const isFiled = sql`exists (select from flake_issues where flake_id = f.flake_id)`;
  const [row] = await queryRows<{ decides: boolean }>(
    db,
    sql`select not exists (select from (${neighbours('<', reach.knownTests, sql`n.id < g.id`)}) earlier where not unsampled)
        or not exists (select from runs n where n.job = g.job and n.source = g.source and n.id < g.id and not n.unsampled and ${COUNTS}
          and n.started_at between g.started_at - ${A_WINDOW} and g.started_at + ${A_WINDOW} offset ${reach.leastRead - 1})
        or exists (select from flakes where watched_jobs is not null and watched_jobs && array[g.job])
        or ${bearsOnFailure(reach)} or ${anyFailed(neighbours('<', reach.afterFiled), isFiled)} as decides
      from (
        select id, source, job, ${startedAt === null ? sql`started_at` : timestamp(startedAt)} as started_at,
          ${headsKey(pulls)}::text as heads, ${pullOf(run)}::int as pr, ${base}::text as base, ${branch}::text as branch
        from runs where id = ${id}) g`,
  );
  return row?.decides ?? true;
}

/**
 * Runs are stored in any order. This makes due again the unsampled runs that turn out to bear on a failure, now that
 * this run is stored: the run itself, or with `hasFailures` those of its job. Returns their ids.
 */
export async function reopenDecisive(
  db: Db,
  { id, hasFailures }: { id: number; hasFailures: boolean },
  reach: Reach,
  now: Instant,
): Promise<number[]> {
  const nearby = sql`g.job = stored.job and g.source = stored.source
    and g.started_at between stored.started_at - ${A_WINDOW} and stored.started_at + ${A_WINDOW}`;
  const rows = await queryRows<{ id: string }>(
    db,
    sql`update runs set due_at = ${timestamp(now)}, hinted_at = ${timestamp(now)}
      where due_at is null and id = any(array(
        select g.id from (
          select g.* from runs stored join runs g on ${hasFailures ? nearby : sql`g.id = stored.id`}
          where stored.id = ${id} and g.unsampled and g.due_at is null offset 0) g
        where ${bearsOnFailure(reach)}))
      returning id::text`,
  );
  return rows.map((row) => Number(row.id));
}

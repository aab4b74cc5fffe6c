import { and, desc, eq, inArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import { groupBy } from '../../model/group-by.js';
import type { Verdict } from '../../model/judgement.js';
import type { RunResult } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { feeds } from '../schema/poll.js';
import { repos } from '../schema/repos.js';
import { jobs, runs } from '../schema/runs.js';
import { bigints, millis, texts } from '../sql.js';
import { keyParts } from './cursor.js';
import { contains, equals, type Filter, repoScope, when, within } from './filters.js';
import { countRows, type FixedOrder, type Page, type PageRequest, pageFixed, type Slice } from './paging.js';
import { showsVerdict } from './verdict-filter.js';

/** Jobs of one name in two sources are two jobs. */
export type JobKey = { name: string; source: string };
export type JobRow = JobKey & { repo: string | null; polledAt: Instant | null };
export type JobRun = {
  id: number;
  job: string;
  source: string;
  result: RunResult | null;
  startedAt: Instant;
  finishedAt: Instant | null;
};

/** Aborted runs and merge conflicts count for nothing, and a pending run has no result. */
export const isEvidence = inArray(runs.result, ['success', 'failure', 'error']);

const isOfJob = and(eq(runs.job, jobs.name), eq(runs.source, jobs.source));

const BY_NAME: FixedOrder<JobRow> = {
  name: 'jobs',
  direction: 'asc',
  columns: [jobs.name, jobs.source],
  key: z.tuple([keyParts.text, keyParts.text]),
  keyOf: ({ name, source }) => [name, source],
};

function selectJobs(db: Db, { where, orderBy, limit }: Slice): Promise<JobRow[]> {
  return db
    .select({ name: jobs.name, source: jobs.source, repo: repos.name, polledAt: feeds.polledAt })
    .from(jobs)
    .leftJoin(repos, eq(repos.id, jobs.repoId))
    .leftJoin(feeds, and(eq(feeds.source, jobs.source), eq(feeds.name, sql`coalesce(${jobs.feed}, ${jobs.name})`)))
    .where(where)
    .orderBy(...orderBy)
    .limit(limit);
}

function hasRun(db: Db, { since, branch }: Filter): SQL | undefined {
  if (since === undefined && branch === undefined) return undefined;
  const such = and(isOfJob, within(runs.startedAt, since), equals(runs.branch, branch));
  // The limit keeps this a look-up for each job, rather than a join with every such run.
  return sql`${db.select({ found: sql`true` }).from(runs).where(such).limit(1)}`;
}

async function showedVerdict(db: Db, verdicts: Verdict[], flakeScope: SQL | undefined): Promise<SQL> {
  const showing = await showsVerdict(db, 'runs', verdicts, flakeScope);
  return sql`(${jobs.name}, ${jobs.source}) in ${db.select({ job: runs.job, source: runs.source }).from(runs).where(showing)}`;
}

/** `since`, `branch`: it has run then and there. `q`: in its name. `verdict`: such a flake has failed on it. */
async function conditionOf(db: Db, query: Filter): Promise<SQL | undefined> {
  const inRepo = await repoScope(db, query);
  return and(
    inRepo(jobs.repoId),
    equals(jobs.name, query.job),
    when(query.q, (text) => contains(jobs.name, text)),
    hasRun(db, query),
    query.verdict && (await showedVerdict(db, query.verdict, inRepo(flakes.repoId))),
  );
}

export async function countJobs(db: Db, query: Filter): Promise<number> {
  return countRows(db, sql`select from ${jobs} where ${(await conditionOf(db, query)) ?? sql`true`}`);
}

export async function pageJobs(db: Db, query: Filter & PageRequest): Promise<Page<JobRow>> {
  const filter = await conditionOf(db, query);
  return pageFixed(BY_NAME, query, (slice) => selectJobs(db, { ...slice, where: and(filter, slice.where) }));
}

function selectLatestRuns(db: Db, where: SQL | undefined) {
  const { id, job, source, result, startedAt, finishedAt } = runs;
  return db
    .select({ id, job, source, result, startedAt, finishedAt })
    .from(runs)
    .where(and(where, isEvidence))
    .orderBy(desc(runs.startedAt), desc(runs.id));
}

/** By UTC day, oldest first. Days with no run are left out. */
export function daysOfJob(
  db: Db,
  { name, source }: JobKey,
  since: Instant,
): Promise<{ day: string; failures: number; executions: number }[]> {
  return queryRows(
    db,
    sql`select to_char(started_at at time zone 'UTC', 'YYYY-MM-DD') collate "C" as day,
          (count(*) filter (where result <> 'success'))::int as failures, count(*)::int as executions
        from ${runs} where ${and(eq(runs.job, name), eq(runs.source, source), within(runs.startedAt, since), isEvidence)}
        group by 1 order by 1`,
  );
}

type RunCounts = { runs: number; passed: number };
export type JobTally = RunCounts & { medianMinutes: number | null; since: Instant | null };

/** A job's runs from `start` on. */
export type JobWindow = JobKey & { start: Instant };

const runCounts = sql`count(*)::int as runs, (count(*) filter (where ${runs.result} = 'success'))::int as passed`;

/** The counts of `tallyJobs` alone. Most jobs share their `start`, and those take one pass over the runs together. */
export async function countRunsOfJobs(db: Db, windows: JobWindow[]): Promise<RunCounts[]> {
  const passes = [...groupBy(windows, ({ start }) => start)].map(
    ([start, alike]) => sql`select job as name, source, ${start}::float8 as start, ${runCounts} from ${runs}
      where job = any(${texts(alike.map(({ name }) => name))}) and ${within(runs.startedAt, start)} and ${isEvidence}
      group by job, source`,
  );
  const rows = passes.length > 0 ? await queryRows<JobWindow & RunCounts>(db, sql.join(passes, sql` union all `)) : [];
  const keyOf = ({ name, source, start }: JobWindow): string => JSON.stringify([name, source, start]);
  const counts = new Map(rows.map((row) => [keyOf(row), row]));
  return windows.map((window) => counts.get(keyOf(window)) ?? { runs: 0, passed: 0 });
}

/** In the order given. `since` is when the first of a window's runs started. */
export function tallyJobs(db: Db, windows: JobWindow[]): Promise<JobTally[]> {
  const minutes = sql`extract(epoch from ${runs.finishedAt} - ${runs.startedAt}) / 60`;
  return queryRows<JobTally>(
    db,
    sql`select tally.*
        from unnest(${texts(windows.map(({ name }) => name))}, ${texts(windows.map(({ source }) => source))},
            ${bigints(windows.map(({ start }) => start))}) with ordinality windows(job, source, start, place),
          lateral (
            select ${runCounts},
              (percentile_disc(0.5) within group (order by ${minutes}))::int as "medianMinutes",
              ${millis(sql`min(${runs.startedAt})`)} as since
            from ${runs}
            where ${runs.job} = windows.job and ${runs.source} = windows.source
              and ${runs.startedAt} >= to_timestamp(windows.start / 1000.0) and ${isEvidence}
          ) tally order by place`,
  );
}

/** Newest first. The planner takes each job for an average one, so `limit` should be small. */
export function latestRunsOfJobs(db: Db, names: string[], limit: number): Promise<JobRun[]> {
  const latest = selectLatestRuns(db, isOfJob).limit(limit).as('latest');
  return db
    .select({
      id: latest.id,
      job: latest.job,
      source: latest.source,
      result: latest.result,
      startedAt: latest.startedAt,
      finishedAt: latest.finishedAt,
    })
    .from(jobs)
    .crossJoinLateral(latest)
    .where(sql`${jobs.name} = any(${texts(names)})`)
    .orderBy(desc(latest.startedAt), desc(latest.id));
}

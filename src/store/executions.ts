import { and, eq, gte, lte, type SQL, sql } from 'drizzle-orm';
import { type Execution, WINDOW_DAYS } from '../judge/execution.js';
import { type Observation, observe, type Subject } from '../judge/observe.js';
import { isSameTest, isSuiteNode } from '../model/test.js';
import { DAY, type Instant } from '../model/time.js';
import { type Db, queryRows } from './db.js';
import { failures, runs } from './schema/runs.js';

/** Of a flake that hits many tests, only the latest to fail first in a run are followed through the other runs. */
const MAX_FOLLOWED_TESTS = 32;

type Flake = { id: string; repoId: number };
type Period = { from: Instant; at: Instant };

const timestamp = (time: Instant): SQL => sql`${new Date(time).toISOString()}::timestamptz`;
const integers = (values: Iterable<number>): SQL => sql`${sql.param([...values])}::int[]`;

/** When the flake first and last showed, in the runs finished by `at`. */
export async function loadSpan(
  db: Db,
  flakeId: string,
  at: Instant,
): Promise<{ firstSeen: Instant; lastSeen: Instant } | null> {
  const edge = (direction: SQL): SQL => sql`(
    select (extract(epoch from f.started_at) * 1000)::float8 from failures f join runs r on r.id = f.run_id
    where f.flake_id = ${flakeId} and f.started_at <= ${timestamp(at)} and r.finished_at <= ${timestamp(at)}
    order by f.started_at ${direction} limit 1)`;
  const [row] = await queryRows<{ first: number | null; last: number | null }>(
    db,
    sql`select ${edge(sql`asc`)} as first, ${edge(sql`desc`)} as last`,
  );
  return row?.first && row.last ? { firstSeen: row.first, lastSeen: row.last } : null;
}

/** The first failure of each run, in the order of its report, preferring one that no retry saved. Newest first. */
async function loadLeads(db: Db, flakeId: string, { from, at }: Period) {
  const leads = await db
    .selectDistinctOn([failures.runId], {
      runId: failures.runId,
      testId: failures.testId,
      status: failures.status,
      startedAt: failures.startedAt,
      job: runs.job,
      build: runs.build,
    })
    .from(failures)
    .innerJoin(runs, eq(runs.id, failures.runId))
    .where(and(eq(failures.flakeId, flakeId), gte(failures.startedAt, from), lte(runs.finishedAt, at)))
    .orderBy(failures.runId, failures.status, failures.id);
  return leads.sort((a, b) => b.startedAt - a.startedAt || a.build.localeCompare(b.build));
}

/** Each followed test with the rows that are the same test: files spell its package in several ways. */
async function loadAliases(db: Db, testIds: number[]): Promise<{ test: number; alias: number; name: string }[]> {
  const rows = await queryRows<{ test: number; alias: number; name: string; scope: string; aliasScope: string }>(
    db,
    sql`select t.id as test, a.id as alias, t.name, t.scope, a.scope as "aliasScope"
        from tests t join tests a on a.repo_id = t.repo_id and md5(a.name) = md5(t.name)
        where t.id = any(${integers(testIds)})`,
  );
  return rows.filter(({ name, scope, aliasScope }) => isSameTest({ name, scope }, { name, scope: aliasScope }));
}

type Aliases = Awaited<ReturnType<typeof loadAliases>>;

async function collect(db: Db, aliases: Aliases, holders: SQL): Promise<Map<number, number[]>> {
  const rows = await queryRows<{ id: number; tests: number[] }>(
    db,
    sql`select holder.id::float8 as id, array_agg(distinct followed.test) as tests
        from unnest(${integers(aliases.map(({ test }) => test))}, ${integers(aliases.map(({ alias }) => alias))})
          as followed(test, alias)
        cross join lateral (${holders} offset 0) holder
        group by holder.id`,
  );
  return new Map(rows.map(({ id, tests }) => [id, tests]));
}

/** Which followed tests each set holds. The index answers that, so the sets themselves are never read. */
const loadSets = (db: Db, aliases: Aliases): Promise<Map<number, number[]>> =>
  collect(db, aliases, sql`select id from test_sets where test_ids @> array[followed.alias]`);

/** Which followed tests failed in each run, from any cause. */
const loadFailedTests = (db: Db, aliases: Aliases, from: Instant): Promise<Map<number, number[]>> =>
  collect(
    db,
    aliases,
    sql`select run_id as id from failures
        where test_id = followed.alias and status = 'failed' and started_at >= ${timestamp(from)}`,
  );

type RunRow = Observation['run'] &
  Pick<Observation, 'succeeded' | 'hasFailedTests'> & { setId: number | null; mayLackPasses: boolean };

/** The runs of the affected jobs since `from`, and within the window those of other jobs that ran the tests. */
function loadRuns(db: Db, repoId: number, jobs: string[], setIds: number[], { from, at }: Period): Promise<RunRow[]> {
  const affected = sql`r.job = any(${sql.param(jobs)}::text[])`;
  const ranTests = sql`r.set_id = any(${integers(setIds)})`;
  const select = (where: SQL): SQL => sql`
    select r.id::float8 as id, r.job, r.build, r.bucket, r.path, r.type, r.branch, r.base, r.pulls,
      (extract(epoch from r.started_at) * 1000)::float8 as "startedAt",
      (extract(epoch from r.finished_at) * 1000)::float8 as "finishedAt",
      r.set_id as "setId", r.result = 'success' as succeeded,
      coalesce((r.counts->>'failed')::int > 0, false) as "hasFailedTests",
      case when r.result <> 'success' or ${ranTests} or ${setIds.length === 0} then false
           when r.set_id is null then not coalesce((r.counts->>'passed')::int = 0 and (r.counts->>'skipped')::int > 0, false)
           else (select cardinality(s.test_ids) from test_sets s where s.id = r.set_id)
                < (r.counts->>'passed')::int + (r.counts->>'failed')::int + (r.counts->>'flaked')::int
      end as "mayLackPasses"
    from runs r
    where r.repo_id = ${repoId} and r.result in ('success', 'failure', 'error') and r.finished_at <= ${timestamp(at)}
      and r.started_at <= ${timestamp(at)} and ${where}`;
  return queryRows<RunRow>(
    db,
    sql`${select(sql`${affected} and r.started_at >= ${timestamp(from)}`)} union all
        ${select(sql`${ranTests} and not ${affected} and r.started_at > ${timestamp(at - WINDOW_DAYS * DAY)}`)}`,
  );
}

/** What each run of the period shows about one flake. */
export async function loadExecutions(db: Db, flake: Flake, period: Period): Promise<Execution[]> {
  const leads = await loadLeads(db, flake.id, period);
  const followed = [...new Set(leads.flatMap(({ testId }) => testId ?? []))].slice(0, MAX_FOLLOWED_TESTS);
  const aliases = await loadAliases(db, followed);
  const sets = await loadSets(db, aliases);
  const jobs = [...new Set(leads.map(({ job }) => job))];
  const rows = await loadRuns(db, flake.repoId, jobs, [...sets.keys()], period);
  // Read last, so that a run ingested meanwhile cannot look like a pass.
  const failedTests = await loadFailedTests(db, aliases, period.from);

  const subject: Subject = {
    followed,
    suiteNodes: aliases.filter(({ name }) => isSuiteNode(name)).map(({ test }) => test),
    failedJobs: new Set(leads.filter(({ testId }) => testId === null).map(({ job }) => job)),
  };
  const leadOf = new Map(leads.map((lead) => [lead.runId, lead]));
  return rows.flatMap(({ setId, succeeded, hasFailedTests, mayLackPasses, ...run }) => {
    const executed = (setId !== null && sets.get(setId)) || [];
    const shown = { lead: leadOf.get(run.id) ?? null, executed, failed: failedTests.get(run.id) ?? [] };
    return observe({ run, succeeded, hasFailedTests, mayLackPasses, ...shown }, subject) ?? [];
  });
}

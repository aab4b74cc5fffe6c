import { type SQL, sql } from 'drizzle-orm';
import type { Result, TestedRun, Track } from '../../judge/changes.js';
import { isCrowd } from '../../judge/execution.js';
import { likelyCompanions } from '../../judge/together.js';
import type { Counts } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { bigints, integers, millis, timestamp } from '../sql.js';
import { rowsOf } from './merges.js';

/** Of a flake that hits many tests, this many tell whether it ran. */
const MAX_TESTS = 32;
/** Of the jobs that the flakes failed, this many runs are searched for changes: the newest, and as many of each job. */
const MAX_JOB_RUNS = 20_000;

type Shown = { id: string; runs: number[]; retried: number[]; tests: number[]; jobs: string[] };
type Run = Omit<TestedRun, 'isCrowded'> &
  Pick<Counts, 'failed' | 'passed'> & { setId: number | null; succeeded: boolean };

function loadShown(db: Db, flakes: readonly { id: string; from: Instant }[], at: Instant): Promise<Shown[]> {
  const given = flakes.map(({ id, from }) => ({ id, since: new Date(from).toISOString() }));
  return queryRows<Shown>(
    db,
    sql`select given.id, shown.* from ${rowsOf(given, sql`id text, since timestamptz`)}, lateral (
          select array_agg(distinct f.run_id::float8) as runs,
            coalesce(array_agg(distinct f.run_id::float8) filter (where f.status = 'flaked'), '{}') as retried,
            (array_remove(array_agg(distinct f.test_id), null))[:${MAX_TESTS}] as tests,
            coalesce(array_agg(distinct r.job) filter (where f.test_id is null), '{}') as jobs
          from failures f join runs r on r.id = f.run_id
          where f.flake_id = given.id and f.started_at >= given.since and r.finished_at <= ${timestamp(at)}) shown
        where shown.runs is not null`,
  );
}

const runsOf = (shown: Shown[]): SQL => bigints(new Set(shown.flatMap((flake) => flake.runs)));

/** `ids` selects them. */
async function loadRuns(db: Db, ids: SQL, at: Instant): Promise<Map<number, Run & TestedRun>> {
  const rows = await queryRows<Run>(
    db,
    sql`select r.id::float8 as id, r.job, r.branch, r.base, r.pulls, r.set_id as "setId",
          ${millis(sql`r.started_at`)} as "startedAt",
          r.result = 'success' as succeeded, (r.counts->>'failed')::int as failed, (r.counts->>'passed')::int as passed
        from (${ids}) wanted join runs r using (id)
        where r.result in ('success', 'failure', 'error') and r.finished_at <= ${timestamp(at)}`,
  );
  return new Map(rows.map((run) => [run.id, Object.assign(run, { isCrowded: isCrowd(run.failed, run.passed) })]));
}

/** The runs that these flakes failed, and the others of their code and of their jobs. */
function siblingsOf(repoId: number, shown: Shown[], from: Instant, at: Instant): SQL {
  return sql`with failing as (select id, job, pr, heads, base from runs where id = any(${runsOf(shown)}))
    select id from failing
    union select r.id from (select distinct pr, heads, base from failing) f
      join runs r on r.repo_id = ${repoId} and r.pr = f.pr and r.heads = f.heads and r.base is not distinct from f.base
    union select r.id from runs r
      where r.repo_id = ${repoId} and r.started_at >= ${timestamp(from)} and r.pr is null
        and r.base in (select base from failing where pr is null)
    union (select r.id from runs r
      where r.repo_id = ${repoId} and r.job in (select job from failing)
        and r.started_at between ${timestamp(from)} and ${timestamp(at)}
      order by row_number() over (partition by r.job order by r.started_at desc), r.job limit ${MAX_JOB_RUNS})`;
}

async function idsByTest(db: Db, query: SQL): Promise<Map<number, Set<number>>> {
  const rows = await queryRows<{ test: number; ids: number[] }>(db, query);
  return new Map(rows.map(({ test, ids }) => [test, new Set(ids)]));
}

/**
 * Where each flake failed from its own `from` on, and the runs of those occasions and jobs. Five queries for any number.
 * Flakes that can have no company are left out.
 */
export async function loadSightings(
  db: Db,
  repoId: number,
  flakes: readonly { id: string; from: Instant }[],
  at: Instant,
): Promise<{ byFlake: Map<string, Track>; runs: TestedRun[] }> {
  const all = await loadShown(db, flakes, at);
  const failed = await loadRuns(db, sql`select unnest(${runsOf(all)}) as id`, at);
  const likely = likelyCompanions(
    all.map(({ id, runs }) => ({ id, failedIn: runs.flatMap((run) => failed.get(run) ?? []) })),
  );
  const shown = all.filter(({ id }) => likely.has(id));
  if (shown.length === 0) return { byFlake: new Map(), runs: [] };
  const fromOf = new Map(flakes.map(({ id, from }) => [id, from]));
  const from = shown.reduce((earliest, { id }) => Math.min(earliest, fromOf.get(id) ?? at), at);
  const runById = await loadRuns(db, siblingsOf(repoId, shown, from, at), at);
  const runs = [...runById.values()];
  const tests = integers(new Set(shown.flatMap((flake) => flake.tests)));
  const setsWith = await idsByTest(
    db,
    sql`select test, array_agg(s.id) as ids from test_sets s, unnest(s.test_ids) test
        where s.id = any(${integers(new Set(runs.flatMap(({ setId }) => setId ?? [])))}) and test = any(${tests})
        group by test`,
  );
  const runsFailing = await idsByTest(
    db,
    sql`select test_id as test, array_agg(run_id::float8) as ids from failures
        where test_id = any(${tests}) and started_at >= ${timestamp(from)} group by test_id`,
  );
  const trackOf = (flake: Shown): Track => {
    const failing = new Set(flake.runs);
    const resultIn = ({ id }: TestedRun): Result => {
      const run = runById.get(id);
      if (!run) return null;
      if (failing.has(id)) return 'failed';
      if (flake.jobs.includes(run.job)) return run.succeeded || run.failed > 0 ? 'passed' : null;
      const executed = flake.tests.filter((test) => setsWith.get(test)?.has(run.setId ?? 0));
      if (executed.some((test) => !runsFailing.get(test)?.has(id))) return 'passed';
      // An earlier failure may be its own, which was not loaded.
      return executed.length > 0 && run.startedAt >= (fromOf.get(flake.id) ?? at) ? 'masked' : null;
    };
    return { failedIn: flake.runs.flatMap((id) => runById.get(id) ?? []), retriedIn: new Set(flake.retried), resultIn };
  };
  return { byFlake: new Map(shown.map((flake) => [flake.id, trackOf(flake)])), runs };
}

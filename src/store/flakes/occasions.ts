import { type SQL, sql } from 'drizzle-orm';
import { isCrowd } from '../../judge/execution.js';
import { type Contender, likelyCompanions, type TestedRun } from '../../judge/together.js';
import type { Counts } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { bigints, integers, timestamp } from '../sql.js';
import { rowsOf } from './merges.js';

/** Of a flake that hits many tests, this many tell whether it ran. */
const MAX_TESTS = 32;

type Shown = { id: string; runs: number[]; tests: number[]; jobs: string[] };
type Run = Omit<TestedRun, 'isCrowded'> &
  Pick<Counts, 'failed' | 'passed'> & { job: string; setId: number | null; succeeded: boolean };
type Sightings = Pick<Contender, 'failedIn' | 'passedIn'>;

function loadShown(db: Db, flakes: readonly { id: string; from: Instant }[], at: Instant): Promise<Shown[]> {
  const given = flakes.map(({ id, from }) => ({ id, since: new Date(from).toISOString() }));
  return queryRows<Shown>(
    db,
    sql`select given.id, shown.* from ${rowsOf(given, sql`id text, since timestamptz`)}, lateral (
          select array_agg(distinct f.run_id::float8) as runs,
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
          r.result = 'success' as succeeded, (r.counts->>'failed')::int as failed, (r.counts->>'passed')::int as passed
        from (${ids}) wanted join runs r using (id)
        where r.result in ('success', 'failure', 'error') and r.finished_at <= ${timestamp(at)}`,
  );
  return new Map(rows.map((run) => [run.id, Object.assign(run, { isCrowded: isCrowd(run.failed, run.passed) })]));
}

/** The runs that these flakes failed, and the others of their code. */
function siblingsOf(repoId: number, shown: Shown[], from: Instant): SQL {
  return sql`with failing as (select id, pr, heads, base from runs where id = any(${runsOf(shown)}))
    select id from failing
    union select r.id from (select distinct pr, heads, base from failing) f
      join runs r on r.repo_id = ${repoId} and r.pr = f.pr and r.heads = f.heads and r.base is not distinct from f.base
    union select r.id from runs r
      where r.repo_id = ${repoId} and r.started_at >= ${timestamp(from)} and r.pr is null
        and r.base in (select base from failing where pr is null)`;
}

async function idsByTest(db: Db, query: SQL): Promise<Map<number, Set<number>>> {
  const rows = await queryRows<{ test: number; ids: number[] }>(db, query);
  return new Map(rows.map(({ test, ids }) => [test, new Set(ids)]));
}

/**
 * Where each flake failed from its own `from` on, and all runs of those occasions. Five queries for any number.
 * Flakes that can have no company are left out.
 */
export async function loadSightings(
  db: Db,
  repoId: number,
  flakes: readonly { id: string; from: Instant }[],
  at: Instant,
): Promise<{ byFlake: Map<string, Sightings>; runs: TestedRun[] }> {
  const all = await loadShown(db, flakes, at);
  const failed = await loadRuns(db, sql`select unnest(${runsOf(all)}) as id`, at);
  const likely = likelyCompanions(
    all.map(({ id, runs }) => ({ id, failedIn: runs.flatMap((run) => failed.get(run) ?? []) })),
  );
  const shown = all.filter(({ id }) => likely.has(id));
  if (shown.length === 0) return { byFlake: new Map(), runs: [] };
  const from = flakes.reduce((earliest, flake) => Math.min(earliest, flake.from), at);
  const runById = await loadRuns(db, siblingsOf(repoId, shown, from), at);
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
  const sightingsOf = (flake: Shown): Sightings => {
    const failing = new Set(flake.runs);
    const passedIn = ({ id }: TestedRun): boolean => {
      const run = runById.get(id);
      if (!run || failing.has(id)) return false;
      if (flake.jobs.includes(run.job)) return run.succeeded || run.failed > 0;
      return flake.tests.some((test) => setsWith.get(test)?.has(run.setId ?? 0) && !runsFailing.get(test)?.has(id));
    };
    return { failedIn: flake.runs.flatMap((id) => runById.get(id) ?? []), passedIn };
  };
  return { byFlake: new Map(shown.map((flake) => [flake.id, sightingsOf(flake)])), runs };
}

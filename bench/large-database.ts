// Fills an empty, migrated PostgreSQL database with two weeks of a large Prow instance, by bulk SQL and from a fixed
// seed. Whatever the number of runs, there are 300 repos and 2,000 jobs, so each job's history grows with it. The
// largest repo has 30% of the runs and suites of up to 7,000 tests. 15% of runs fail, 2% of those en masse; messages
// are 1 KB; 10% of runs execute a new set of tests. Judgements have the stored shape, but their verdicts are drawn.
import { sql } from 'drizzle-orm';
import { stringify } from 'yaml';
import { parseConfig } from '../src/config/config.js';
import { type Db, queryRows } from '../src/store/db.js';

const REPOS = 300;
const BUCKET = 'example-ci-logs';
export const LARGEST_REPO = 'example-org/repo-1';
/** In the largest repo. It runs the suite of 7,000, which is the tests with ids 1 to 7,000. */
export const BUSIEST_JOB = 'pull-repo-1-e2e-1';

export function largeConfig() {
  const repos = Array.from({ length: REPOS }, (_, index) => ({
    repo: `example-org/repo-${index + 1}`,
    jobs: [`*-repo-${index + 1}-*`],
  }));
  return parseConfig(stringify({ prow: { url: 'https://prow.example.test', bucket: `gs://${BUCKET}` }, repos }));
}

const oneOf = (words: string, index: string) =>
  `(string_to_array('${words}', ' '))[1 + (${index}) % ${words.split(' ').length}]`;
const NOUNS = 'workload queue pod node volume lease service gateway secret cohort flavor webhook snapshot';
const VERBS = 'admit evict preempt reconcile resize restart schedule drain suspend finalize adopt';
const millis = (time: string) => `(extract(epoch from ${time}) * 1000)::bigint`;
const rate = (failures: string, executions: string) => `jsonb_build_object(
  'failures', ${failures}, 'executions', ${executions}, 'rate', (${failures})::float / (${executions}),
  'low', (${failures})::float / (${executions}) / 2, 'high', least(1, (${failures})::float / (${executions}) * 2))`;

const catalogue = `
  insert into repos (name) select 'example-org/repo-' || n from generate_series(1, ${REPOS}) n;

  insert into tests (repo_id, name, scope, suite)
  select case when n <= 9800 then 1 else 2 + (n - 9801) / 300 end,
    initcap(${oneOf(NOUNS, 'n')}) || ' controller when a ' || ${oneOf(NOUNS, 'n / 13')} || ' changes should ' ||
      ${oneOf(VERBS, 'n')} || ' it in case ' || n,
    '', 'End To End Suite'
  from generate_series(1, 9800 + 300 * ${REPOS - 1}) n;

  create temp table job_plan on commit drop as
  select n, repo_id, n % 5 = 0 as periodic,
    case when n % 5 = 0 then 'periodic' else 'pull' end || '-repo-' || repo_id || '-e2e-' || n as name,
    case when repo_id > 1 then 9801 + (repo_id - 2) * 300 when n % 8 = 1 then 1 else 7001 + n % 7 * 400 end as first_test,
    case when repo_id > 1 then 100 + n % 3 * 100 when n % 8 = 1 then 7000 else 400 end as suite_size
  from (select n, case when n <= 400 then 1 else 2 + n % ${REPOS - 1} end as repo_id from generate_series(1, 2000) n) j;

  insert into jobs (name, repo_id) select name, repo_id from job_plan;
  insert into feeds (name, repo, polled_at, listed_since, listed_until)
  select job_plan.name, repos.name, now, now - interval '90 days', now from job_plan join repos on repos.id = repo_id, clock;`;

const history = (runs: number) => `
  create temp table run_plan on commit drop as
  select r.*, j.name as job, j.repo_id, j.first_test, j.suite_size,
    (2000000000000000000 + id * 4194304::bigint)::text as build,
    case when not j.periodic then 1 + (id / 400) * 3 + floor(random() * 3)::int end as pr,
    date_trunc('second', (select now from clock) - interval '1 hour' - interval '14 days' * (1 - id::float / ${runs})) as started_at
  from (
    select id, random() < 0.1 as new_set, random() < 0.15 as failed, random() as cause,
      case when random() < 0.3 then 1 + floor(400 * random() ^ 2) else 401 + floor(1600 * random() ^ 1.5) end::int as job_number
    from generate_series(1, ${runs}) id
  ) r join job_plan j on j.n = job_number;

  insert into test_sets (id, repo_id, hash, test_ids) overriding system value
  select n, repo_id, md5('job' || n), array(select generate_series(first_test, first_test + suite_size - 1)) from job_plan;
  insert into test_sets (id, repo_id, hash, test_ids) overriding system value
  select 2000 + r.id, r.repo_id, md5('run' || r.id), array_remove(s.test_ids, r.first_test + r.suite_size - 1 - r.id % 50)
  from run_plan r join test_sets s on s.id = r.job_number where new_set;

  insert into runs (id, job, build, bucket, path, state, attempts, discovered_at, ingested_at, repo_id, started_at,
    finished_at, type, result, branch, base, pulls, pr, heads, set_id, counts) overriding system value
  select id, job, build, '${BUCKET}',
    case when pr is null then 'logs/' else 'pr-logs/pull/example-org_repo-' || repo_id || '/' || pr || '/' end || job || '/' || build,
    'ingested', 1, started_at, started_at + interval '50 minutes', repo_id, started_at,
    started_at + interval '1 minute' * (10 + id % 35),
    case when pr is null then 'periodic' else 'presubmit' end, case when failed then 'failure' else 'success' end,
    case when job_number % 7 = 0 then 'release-1.' || job_number % 3 else 'main' end,
    md5(repo_id || date_trunc('hour', started_at)::text) || '00000000',
    case when pr is null then '[]' else jsonb_build_array(jsonb_build_object('number', pr, 'sha', md5(pr::text) || '00000000')) end,
    pr, pr || ':' || md5(pr::text) || '00000000', case when new_set then 2000 + id else job_number end,
    jsonb_build_object('passed', suite_size - failed::int, 'failed', failed::int, 'flaked', 0, 'skipped', 4)
  from run_plan order by id;

  create temp table failure_plan on commit drop as
  select *, left(md5(case shape when 'test' then test_id || '-' || run_id % 3 else shape || repo_id || '-' || run_id % 3 end), 12) as flake_id
  from (
    select distinct r.id as run_id, repo_id, started_at, job, shape,
      case shape when 'mass' then first_test + k when 'test' then first_test + floor(suite_size * random() ^ 4)::int end as test_id
    from (select *, case when cause < 0.02 then 'mass' when cause < 0.12 then 'job' else 'test' end as shape from run_plan where failed) r,
      generate_series(0, case when shape = 'mass' then 99 when shape = 'test' and cause > 0.75 then 1 else 0 end) k
  ) f;

  insert into failures (run_id, repo_id, test_id, flake_id, fingerprint, status, started_at, suite, location, message, details)
  select run_id, repo_id, test_id, flake_id, flake_id, 'failed', started_at,
    case when test_id is not null then 'End To End Suite' end,
    'test/e2e/' || ${oneOf(NOUNS, 'test_id')} || '_test.go:' || 20 + test_id % 900,
    case shape
      when 'mass' then 'Get "https://127.0.0.1:' || 30000 + run_id % 9999 || '/api/v1/namespaces": dial tcp: connect: connection refused'
      when 'job' then 'ERROR: failed to create cluster: failed to ' || ${oneOf(VERBS, 'run_id % 3')} || ' the control plane: exit status 1'
      else E'Timed out after 45.00' || run_id % 10 || E's.\\nThe ' || ${oneOf(NOUNS, 'test_id / 7')} || ' in namespace e2e-' ||
        left(md5(run_id::text), 6) || ' did not ' || ${oneOf(VERBS, 'test_id / 3')} || E'\\nExpected\\n' ||
        repeat('    <v1.Condition>: {Type: "Ready", Status: "False", ObservedGeneration: 1, Reason: "Pending"},' || E'\\n', 8) ||
        '    uid: ' || md5(run_id || flake_id) || E'\\nto have the condition ' || initcap(${oneOf(VERBS, 'test_id')}) || left(flake_id, 5)
    end,
    case when shape = 'test' then jsonb_build_object('framework', 'ginkgo', 'labels', '["area:core"]'::jsonb, 'node', 'It',
      'declaredAt', 'test/e2e/suite_test.go:12', 'innerLocation', null, 'namespace', 'e2e-' || left(md5(run_id::text), 6),
      'steps', jsonb_build_array(jsonb_build_object('text', 'Waiting for the condition', 'at', ${millis('started_at')})),
      'attempts', 1, 'durationSeconds', 45, 'startedAt', null, 'failedAt', null, 'concurrent', '[]'::jsonb) end
  from failure_plan order by run_id, test_id;`;

const judgements = `
  create temp table hits on commit drop as
  select h.*, r.job, r.started_at, r.pr, row_number() over (partition by flake_id order by r.id desc) as age,
    jsonb_build_object('id', r.id, 'source', r.source, 'job', r.job, 'build', r.build, 'bucket', r.bucket, 'path', r.path, 'type', r.type,
      'startedAt', ${millis('r.started_at')}, 'finishedAt', ${millis('r.finished_at')},
      'branch', r.branch, 'base', r.base, 'pulls', r.pulls) as ref
  from (select flake_id, run_id, min(repo_id) as repo_id, min(shape) as shape, min(test_id) as test_id from failure_plan group by 1, 2) h
  join runs r on r.id = run_id;

  insert into flakes (id, repo_id, kind, dirty, verdict, title, rank, prs_blocked, first_seen, last_seen, judged_at, judgement)
  select flake_id, f.repo_id, case shape when 'job' then 'job' else 'test' end, 0, verdict,
    case shape when 'test' then t.name when 'job' then 'failed to create cluster' else 'connection refused' end,
    rank, prs, first_seen, last_seen, now,
    jsonb_build_object('verdict', verdict, 'summary', 'Failed, then passed on the same commit.', 'judgedAt', ${millis('now')},
      'firstSeen', ${millis('first_seen')}, 'lastSeen', ${millis('last_seen')}, 'lastExecuted', ${millis('now')},
      'windowDays', 14, 'rate', ${rate('n', 'n * 70')},
      'byBranch', jsonb_build_array(${rate('n', 'n * 70')} || '{"branch": "main"}'), 'byJob', by_job,
      'byDay', (
        select jsonb_agg(jsonb_build_object('day', day::date, 'executions', n * 5,
          'failures', cardinality(array_positions(days, day::date))) order by day)
        from generate_series(now - interval '13 days', now, '1 day') day),
      'occurrences', occurrences, 'independentFailures', n, 'onlyInPull', null, 'prsBlocked', prs, 'minutesLost', n * 27,
      'confinedTo', null, 'breakage', null, 'breakages', '[]'::jsonb, 'rank', rank, 'hasSoleAuthor', false,
      'attributions', jsonb_build_object('proven', n, 'breakage', 0, 'own', 0, 'unproven', 0),
      'jobs', jsonb_path_query_array(by_job, '$[*].job'),
      'progress', jsonb_build_object('lastFailedAt', ${millis('last_seen')}, 'passes', 40, 'needed', 800, 'missing', 760,
        'chance', 0.5, 'hasGap', false, 'withFix', null),
      'resolution', case verdict when 'resolved' then '{"kind": "passes", "passesSince": 900, "passesNeeded": 800}'::jsonb end)
  from clock, (
    select *, case verdict when 'broken' then 1000 when 'flaky' then 100 else 0 end + prs + n / 10.0 as rank
    from (
      select flake_id, min(repo_id) as repo_id, min(shape) as shape, min(test_id) as test_id, count(*) as n,
        count(distinct pr) as prs, min(started_at) as first_seen, max(started_at) as last_seen, array_agg(started_at::date) as days,
        case when flake_id < '03' then 'broken' when flake_id < '2' then 'resolved'
          when count(*) > 1 or flake_id < '5' then 'flaky' else 'suspect' end as verdict,
        jsonb_agg(jsonb_build_object('run', ref, 'status', 'failed', 'missing', null, 'attribution', 'proven',
          'proof', jsonb_build_object('kind', 'retest', 'sameBase', true, 'pass', ref)) order by age) filter (where age <= 20) as occurrences
      from hits group by flake_id
    ) counted
  ) f
  join (
    select flake_id, jsonb_agg(${rate('n', 'n * 70')} || jsonb_build_object('job', job) order by n desc) as by_job
    from (select flake_id, job, count(*) as n from hits group by 1, 2) on_job group by flake_id
  ) rated using (flake_id)
  left join tests t on t.id = f.test_id;

  insert into attributions select distinct flake_id, run_id, 'proven' from failures where flake_id is not null;

  -- These give the table its size. No real failure has their keys.
  insert into fingerprints (repo_id, hash, test_key, cause_key, content, flake_id)
  select repo_id, id, md5(title), md5(id), jsonb_build_object('kind', kind, 'test', title, 'cause', id, 'kin', null,
    'assertion', null, 'issue', null), id
  from flakes;`;

const issues = `
  create temp table filed on commit drop as
  select f.id, f.title, f.last_seen, r.name as tracker, row_number() over (partition by r.id order by rank desc, f.id)::int as number
  from flakes f join repos r on r.id = f.repo_id where verdict in ('broken', 'flaky') and prs_blocked > 1;
  delete from filed where number > 20;

  insert into trackers (name, complete, synced_at) select name, true, now from repos, clock;
  insert into tracker_issues (tracker, number, title, body, opened_for, state, locked, comments, spent_comments,
    created_at, updated_at, read_at)
  select tracker, number, title, '', id, 'open', false, 0, 0, last_seen, last_seen, last_seen from filed;
  insert into flake_issues (flake_id, tracker, number, origin, tied_at, recurred_at)
  select id, tracker, number, 'opened', last_seen, case when left(md5(id), 2) < '08' then last_seen end
  from filed;`;

/** `now` is where the two weeks end, an hour after the last run started. */
export async function fillLargeDatabase(db: Db, runs: number, now = Date.now()) {
  await db.transaction(async (tx) => {
    // Building each index once, and checking no foreign key, is many times faster than doing so for each row.
    const indexes = await queryRows<{ name: string; definition: string }>(
      tx,
      sql`select indexname as name, indexdef as definition from pg_indexes
          where schemaname = 'public' and indexname not in (select conname from pg_constraint)`,
    );
    const steps = [
      `set local session_replication_role = replica; set local jit = off; set local timezone = 'UTC';
       set local work_mem = '256MB'; set local maintenance_work_mem = '512MB'; select setseed(0.5);
       create temp table clock on commit drop as select '${new Date(now).toISOString()}'::timestamptz as now;`,
      ...indexes.map(({ name }) => `drop index "${name}"`),
      catalogue,
      history(runs),
      judgements,
      issues,
      ...indexes.map(({ definition }) => definition),
      ...['runs', 'test_sets'].map(
        (table) => `select setval(pg_get_serial_sequence('${table}', 'id'), max(id)) from ${table}`,
      ),
    ];
    for (const step of steps) await tx.execute(sql.raw(step));
  });
  await db.execute(sql`vacuum analyze`);
}

import { eq, lt, sql } from 'drizzle-orm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { whyNotFiled } from '../../src/issues/eligibility.js';
import { judge } from '../../src/judge/judge.js';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { loadRunsOf } from '../../src/store/flakes/executions.js';
import { listFlakeFailures, loadReport } from '../../src/store/flakes/reports.js';
import { flakes } from '../../src/store/schema/flakes.js';
import { runs } from '../../src/store/schema/runs.js';
import { judgeDirty, judgementsAt, markStale } from '../../src/tasks/judge.js';
import { REPO, testConfig, testContext, useDatabase } from '../support/context.js';
import { emptyDatabase } from '../support/database.js';
import type { RunDescription } from '../support/prow-runs.js';
import { seedRuns, watchJobs } from '../support/seed.js';

const database = useDatabase();
const START = Math.floor(Date.now() / HOUR) * HOUR - 3 * DAY;
const NOW = START + 3 * DAY;
const contextAt = (now = NOW, parts = {}) => testContext({ db: database.db, now: () => now, ...parts });

const SPEC = 'Queue should admit a job';
const OTHER = 'Queue should evict a job';
const NO_JUNIT = { 'artifacts/junit.xml': null };
const otherAssertion = {
  name: SPEC,
  message: 'quota "cpu" must not be negative',
  location: 'test/e2e/quota_test.go:7',
};
const webhookError = (name: string) => ({
  name,
  message:
    'Expected success, but got an error:\n    Internal error occurred: failed calling webhook "mjob.kb.io": tls: failed to verify certificate: x509: certificate signed by unknown authority',
});
const NO_CLUSTER = {
  result: 'failure',
  log: 'ERROR: failed to create cluster: failed to init node with kubeadm\n',
} as const;

const hourly = (descriptions: RunDescription[]) =>
  descriptions.map((run, index) => ({ startedAt: START + index * HOUR, build: String(1000 + index), ...run }));
const seed = (descriptions: RunDescription[]) => seedRuns(contextAt(), hourly(descriptions));
const fresh = (at = NOW) => judgementsAt(contextAt(), REPO, at);
const stored = () => database.db.select().from(flakes).orderBy(flakes.id);
const fails = (run: RunDescription = {}) => ({ failed: [SPEC], passed: [OTHER], ...run });
const passes = (run: RunDescription = {}) => ({ passed: [SPEC, OTHER], ...run });

test('a large repo is planned by the stored verdicts, unless a sync would judge them again', async () => {
  await seed([fails({ pr: 1 }), passes({ pr: 1 })]);
  await watchJobs(contextAt(), START, NOW + 2 * DAY);
  await judgeDirty(contextAt(), REPO);
  const judgedAt = async (at: number, maxAfresh = 0) =>
    (await judgementsAt(contextAt(at), REPO, at, maxAfresh))[0].judgement.judgedAt;
  expect(await judgedAt(NOW + HOUR)).toBe(NOW);
  expect(await judgedAt(NOW + HOUR, 1)).toBe(NOW + HOUR);
  for (const at of [NOW - HOUR, NOW + DAY]) expect(await judgedAt(at)).toBe(at);
  await seedRuns(contextAt(), [fails({ pr: 2, startedAt: NOW - HOUR })]);
  expect(await judgedAt(NOW + HOUR)).toBe(NOW + HOUR);
});

describe('what a retest shows', () => {
  test.each<[string, RunDescription, string]>([
    ['it names the pass', passes(), 'flaky'],
    ['it names the pass, though another spec fails', { passed: [SPEC], failed: [OTHER] }, 'flaky'],
    ['it is green, with only a log', passes({ files: NO_JUNIT }), 'flaky'],
    ['it is green, and its log says only "ok"', { log: 'ok  \texample.test/widget/e2e\t61.5s\n' }, 'flaky'],
    ['it is green, but ran no tests', { log: 'Only docs changed; skipping e2e.\n' }, 'suspect'],
    ['it is red, with only a log', { passed: [SPEC], failed: [OTHER], files: NO_JUNIT }, 'suspect'],
    ['it skipped the spec', { passed: [OTHER], skipped: [SPEC] }, 'suspect'],
    ['its log says that it skipped everything', { skipped: [SPEC, OTHER], files: NO_JUNIT }, 'suspect'],
    ['the spec failed from another cause', { failed: [otherAssertion], passed: [OTHER] }, 'suspect'],
    ['it was aborted', passes({ result: 'aborted' }), 'suspect'],
    ['it never got to its tests', NO_CLUSTER, 'suspect'],
  ])('when %s', async (_, retest, verdict) => {
    await seed([fails({ pr: 1 }), { ...retest, pr: 1 }]);
    const flake = (await fresh()).find(({ judgement }) => judgement.firstSeen === START);
    expect(flake?.judgement.verdict).toBe(verdict);
  });

  test('a failure that a rule ignores is no pass either', async () => {
    const context = contextAt(NOW, { config: testConfig({ rules: [{ message: 'negative', ignore: true }] }) });
    await seedRuns(context, hourly([fails({ pr: 1 }), { pr: 1, failed: [otherAssertion] }]));
    expect(await fresh()).toMatchObject([{ judgement: { verdict: 'suspect', rate: { executions: 1 } } }]);
  });

  test('a Go test of the same name in another package is another test', async () => {
    const goRun = (outcome: string, pkg: string): RunDescription => ({
      pr: 1,
      result: 'failure',
      files: {
        'artifacts/junit.xml': `<testsuites><testsuite name="${pkg}"><testcase classname="${pkg}" name="TestSync">${outcome}</testcase></testsuite></testsuites>`,
      },
    });
    const verdict = async () => (await fresh()).find(({ kind }) => kind === 'test')?.judgement.verdict;
    const history = [
      goRun('<failure>got 2</failure>', 'example.test/widget/pkg/a'),
      goRun('', 'example.test/widget/pkg/b'),
    ];
    await seed(history);
    expect(await verdict()).toBe('suspect');
    await seed([...history, goRun('', 'pkg/a')]);
    expect(await verdict()).toBe('flaky');
  });
});

test('an error under many specs counts once a run, and only the spec that failed can clear it', async () => {
  const specs = ['Pods should start', 'Pods should stop', SPEC];
  await seed([
    { pr: 1, failed: specs.map(webhookError) },
    { pr: 1, passed: specs },
    { pr: 2, failed: [webhookError(SPEC)], passed: specs.slice(0, 2) },
    { pr: 2, failed: [otherAssertion], passed: specs.slice(0, 2) },
  ]);
  const [{ id, title, judgement }] = await fresh();
  expect(title).toContain('webhook');
  expect(judgement).toMatchObject({
    rate: { failures: 2, executions: 4 },
    occurrences: [{ proof: null }, { proof: { kind: 'retest' } }],
  });
  expect(await loadReport(database.db, id, judgement)).toMatchObject({
    repo: REPO,
    tests: [{ name: SPEC, failures: 2 }, { failures: 1 }, { failures: 1 }],
    samples: [{ run: { build: '1002' } }, { run: { build: '1000' } }],
  });
  expect(await listFlakeFailures(database.db, id, START + HOUR)).toHaveLength(3);
});

test('a job failure is judged by the same proofs, across jobs', async () => {
  await seed([{ pr: 1, ...NO_CLUSTER }, passes({ pr: 1 }), passes(), NO_CLUSTER, fails(), passes()]);
  const flake = (await fresh()).find(({ kind }) => kind === 'job');
  expect(flake?.title).toContain('failed to create cluster');
  expect(flake?.judgement).toMatchObject({
    verdict: 'flaky',
    independentFailures: 2,
    rate: { failures: 2, executions: 6 },
    occurrences: [{ proof: { kind: 'merged' } }, { proof: { kind: 'retest' } }],
  });
});

test('a rate covers the jobs and branches where the spec never failed', async () => {
  await seed([
    fails({ pr: 1 }),
    passes({ pr: 1 }),
    passes({ branch: 'release-1' }),
    { job: 'periodic-widget-unit', passed: [OTHER] },
  ]);
  expect((await fresh())[0].judgement.byBranch).toMatchObject([
    { branch: 'main', failures: 1, executions: 2 },
    { branch: 'release-1', failures: 0, executions: 1 },
  ]);
});

test('one PR’s passes on another job cannot dominate a rate either', async () => {
  await seed([fails({ pr: 1 }), passes({ pr: 1 }), ...Array(13).fill(passes({ pr: 2, job: 'pull-widget-arm' }))]);
  const [{ judgement }] = await fresh();
  expect(judgement).toMatchObject({ rate: { executions: 12 }, onlyInPull: null, lastExecuted: START + 14 * HOUR });
  expect(judgement.byDay.reduce((sum, { executions }) => sum + executions, 0)).toBe(15);
});

test('of a flake on too many jobs, those that failed last are followed and the rest only counted', async () => {
  const jobs = ['pull-widget-a', 'pull-widget-b', 'pull-widget-c'];
  await seed(jobs.flatMap((job, index) => [fails({ job, pr: index + 1 }), passes({ job, pr: index + 1 })]));
  const [flake] = await stored();
  const seen = { watches: [], firstSeen: START, lastSeen: START + 4 * HOUR };
  const loaded = await loadRunsOf(database.db, flake, { from: START, at: NOW }, 4);
  expect(new Set(loaded.executions.map(({ run }) => run.job))).toEqual(new Set(jobs.slice(1)));
  expect(judge({ ...loaded, ...seen }, NOW).judgement).toMatchObject({
    verdict: 'flaky',
    rate: { failures: 3, executions: 6 },
    prsBlocked: 3,
  });
});

test('a past moment knows only the runs that had finished', async () => {
  await seed([fails({ pr: 1 }), passes({ pr: 1 })]);
  const verdictsAt = async (minutes: number) =>
    (await fresh(START + minutes * MINUTE)).map(({ judgement }) => judgement.verdict);
  expect([await verdictsAt(19), await verdictsAt(79), await verdictsAt(80)]).toEqual([[], ['suspect'], ['flaky']]);
  expect(await stored()).toMatchObject([{ verdict: null }]);
});

test('a breakage older than the horizon keeps its start and its last good commit', async () => {
  const weeks = [0, 1, 2, 3, 4, 5, 6, 7, 8];
  const run = (week: number) =>
    (week > 0 ? fails : passes)({ startedAt: NOW - (57 - week * 7) * DAY, base: `w${week}` });
  await seed(weeks.map(run));
  expect((await fresh())[0].judgement.breakage).toMatchObject({
    length: 8,
    unsupported: false,
    lastGood: { build: '1000' },
  });
});

describe('stored verdicts', () => {
  test('follow the deciding run, even one that finished ahead of our clock', async () => {
    const [failure, retest] = hourly([fails({ pr: 1 }), passes({ pr: 1 })]);
    const context = contextAt(START + HOUR);
    await seedRuns(context, [failure]);
    expect(await judgeDirty(context, REPO)).toBe(1);
    await seedRuns(context, [retest]);
    await Promise.all([judgeDirty(context, REPO), judgeDirty(context, REPO)]);
    expect(await stored()).toMatchObject([{ verdict: 'flaky', dirty: 0, title: SPEC, prsBlocked: 1 }]);
  });

  test('an unrelated green run marks nothing, and the daily sweep catches up', async () => {
    const history = hourly([1, 2, 3, 4, 5, 6, 7, 8].map((pr) => (pr === 1 ? fails : passes)({ pr })));
    await seedRuns(contextAt(), history.slice(0, -1));
    await judgeDirty(contextAt(), REPO);
    await seedRuns(contextAt(), history.slice(-1));
    await markStale(contextAt(NOW + HOUR), REPO);
    expect(await judgeDirty(contextAt(), REPO)).toBe(0);
    await markStale(contextAt(NOW + DAY), REPO);
    expect(await judgeDirty(contextAt(NOW + DAY), REPO)).toBe(1);
    expect(await stored()).toMatchObject([{ judgement: { rate: { executions: 8 } } }]);
  });

  test('a flake that a re-ingest emptied loses its verdict', async () => {
    await seed([fails({ pr: 1 })]);
    await judgeDirty(contextAt(), REPO);
    await seed([passes({ pr: 1 })]);
    await judgeDirty(contextAt(), REPO);
    expect(await stored()).toMatchObject([{ verdict: null, judgement: null }]);
    expect(await fresh()).toEqual([]);
  });

  test('outlive pruning, and the sweep then leaves them alone', async () => {
    await seed([fails({ pr: 1 }), passes({ pr: 1 })]);
    await judgeDirty(contextAt(), REPO);
    const later = contextAt(NOW + 100 * DAY);
    await watchJobs(later, START, later.now());
    await database.db.delete(runs).where(lt(runs.startedAt, NOW));
    await markStale(later, REPO);
    await judgeDirty(later, REPO);
    const judgement = { verdict: 'resolved', resolution: { kind: 'quiet' }, firstSeen: START };
    expect(await stored()).toMatchObject([{ title: SPEC, judgement }]);
    expect(await judgementsAt(later, REPO, later.now())).toMatchObject([{ judgement }]);
    await markStale(contextAt(NOW + 102 * DAY), REPO);
    expect(await database.db.$count(flakes, eq(flakes.dirty, 0))).toBe(1);
  });
});

test('the order in which runs arrive changes no verdict, and stored verdicts equal fresh ones', async () => {
  const outcome = fc.constantFrom<RunDescription>(
    fails(),
    fails(),
    fails(),
    passes(),
    passes(),
    passes({ files: NO_JUNIT }),
    { flaked: [SPEC], passed: [OTHER] },
    { failed: [otherAssertion], passed: [OTHER] },
    { failed: [webhookError(OTHER)], passed: [SPEC] },
    { passed: [OTHER], skipped: [SPEC] },
    NO_CLUSTER,
    fails({ result: 'aborted' }),
  );
  const code = fc.constantFrom<RunDescription>(
    {},
    {},
    { pr: 1 },
    { pr: 1 },
    { pr: 1, head: 'b' },
    { pr: 2 },
    { pr: 3 },
    { batch: [1, 2] },
  );
  const histories = fc
    .array(fc.tuple(outcome, code), { minLength: 8, maxLength: 14 })
    .map((all) => hourly(all.map(([what, where], index) => ({ ...what, ...where, base: `base ${index >> 2}` }))))
    .chain((history) => fc.tuple(fc.constant(history), fc.shuffledSubarray(history, { minLength: history.length })));
  const comparable = (all: { title: string; judgement: unknown }[]) =>
    all
      .map(({ title, judgement }) =>
        JSON.stringify({ title, judgement }, (key, value) => (key === 'id' ? undefined : value)),
      )
      .sort();
  const verdicts = (all: { id: string; judgement: { verdict: string } | null }[]) =>
    Object.fromEntries(all.flatMap(({ id, judgement }) => (judgement ? [[id, judgement.verdict]] : [])));

  await fc.assert(
    fc.asyncProperty(histories, async ([history, shuffled]) => {
      await emptyDatabase(database.db);
      await seedRuns(contextAt(), history);
      const inOrder = comparable(await fresh());

      await emptyDatabase(database.db);
      for (const run of shuffled) {
        await seedRuns(contextAt(), [run]);
        await judgeDirty(contextAt(), REPO);
      }
      const outOfOrder = await fresh();
      expect(comparable(outOfOrder)).toEqual(inOrder);
      expect(verdicts(await stored())).toEqual(verdicts(outOfOrder));

      await markStale(contextAt(NOW + DAY), REPO);
      await judgeDirty(contextAt(NOW + DAY), REPO);
      const swept = await database.db.select().from(flakes).where(sql`verdict is not null`);
      const byId = (all: { id: string; judgement: unknown }[]) =>
        new Map(all.map(({ id, judgement }) => [id, { unwatchedSince: null, ...(judgement as object) }]));
      expect(byId(swept)).toEqual(byId(await fresh(NOW + DAY)));
    }),
    { seed: 4, numRuns: Number(process.env.PROPERTY_RUNS ?? 8) },
  );
}, 600_000);

test('a flake is filed after a week in which nothing ran, but not after one in which only other tests did', async () => {
  const later = START + 8 * DAY;
  const whyNot = async () => {
    await watchJobs(contextAt(later), START, later);
    const [{ judgement }] = await judgementsAt(contextAt(later), REPO, later);
    return whyNotFiled({ ...judgement, unwatchedSince: null }, { min_failures: 2, infrastructure: true }, later);
  };
  await seed([fails({ pr: 1 }), passes({ pr: 1 }), fails({ pr: 2 }), passes({ pr: 2 }), passes({ pr: 3 })]);
  expect(await whyNot()).toBeNull();
  await seedRuns(contextAt(later), [{ pr: 4, passed: [OTHER], startedAt: later - DAY, build: '2000' }]);
  expect(await whyNot()).toContain('has not run for 7 days');
});

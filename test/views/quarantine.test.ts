import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import { RE2JS } from 're2js';
import { expect, onTestFinished, test } from 'vitest';
import { judgeDirty } from '../../src/tasks/judge.js';
import { quarantine } from '../../src/views/quarantine.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { configText, REPO, testConfig, testContext, useDatabase } from '../support/context.js';
import { seedRuns, watchJobs } from '../support/seed.js';

const [KIND, OPENSHIFT] = ['periodic-widget-e2e-kind', 'periodic-widget-e2e-openshift'];
const PULL = 'pull-widget-e2e';
const EVIL = { name: 'Service [net] rejects an evil IP', message: 'forbidden by SCC', location: 'e2e/ip_test.go:40' };
const FLAKY = { name: 'Queue admits a job', message: 'the queue stayed empty' };
const SIBLINGS = ['Service [net] allows a listed IP', `${EVIL.name} twice`, `Headless ${EVIL.name}`];
const ALL = [EVIL.name, FLAKY.name, ...SIBLINGS];

const database = useDatabase();
const context = () => testContext({ db: database.db });
const on = (job, failed = [], run = {}) => ({
  job,
  failed,
  passed: ALL.filter((name) => !failed.some((failure) => failure.name === name)),
  ...run,
});
const skipped = (skip) => ALL.filter((name) => RE2JS.compile(skip).matcher(`Widget Suite ${name}`).find());

async function seed(runs) {
  await seedRuns(context(), runs);
  await watchJobs(context(), 0, Date.now());
  await judgeDirty(context(), REPO);
}

/** One spec never passes on OpenShift; another fails twice on kind. */
const twoPlatforms = () =>
  seed([0, 1, 0, 0, 1, 0].flatMap((flakes) => [on(OPENSHIFT, [EVIL]), on(KIND, flakes ? [FLAKY] : [])]));

const withRules = (...rules) => {
  const config = testConfig({ rules: rules.map((rule) => ({ ...rule, quarantine: true })) });
  return testContext({ db: database.db, config });
};
const skippedBy = async (asked, query) => skipped((await quarantine(asked, query)).skip);

test('the list proposes, with the cost of each, and by itself skips nothing', async () => {
  await twoPlatforms();
  const { items, skip } = await quarantine(context(), {});
  expect(items).toMatchObject([
    { job: KIND, name: FLAKY.name, reason: 'flaky', failures: 2, executions: 6, minutesLost: 40, approved: false },
    { job: OPENSHIFT, name: EVIL.name, reason: 'unsupported', failures: 6, executions: 6, declaredAt: EVIL.location },
  ]);
  expect([skip, (await quarantine(context(), { job: OPENSHIFT })).skip]).toEqual(['^$', '^$']);
});

test('a spec that flakes on several jobs is proposed once, and a job that cannot run a spec is named', async () => {
  const runsOf = (flakes: number) => [KIND, 'periodic-widget-e2e-k3s'].map((job) => on(job, flakes ? [FLAKY] : []));
  await seed([0, 1, 0, 0, 1, 0].flatMap((flakes) => [on(OPENSHIFT, [EVIL]), ...runsOf(flakes)]));
  const { markdown } = await quarantine(context(), {});
  expect(markdown.split('\n').filter((line) => line.includes(FLAKY.name))).toEqual([
    expect.stringContaining('flaky in 2 jobs; failed 4 of 12'),
  ]);
  expect(markdown).toContain(`never passed in \`${OPENSHIFT}\`; failed 6 of 6`);
});

test('a rule skips a flake on PRs, and on merged code only what a platform cannot run', async () => {
  await twoPlatforms();
  await seed([on(PULL, [], { pr: 1 }), on('either', [], { pr: 1 }), on('either')]);
  const ruled = withRules({ name: 'evil IP' }, { message: 'stayed empty' });
  const asked = [
    { job: OPENSHIFT },
    { job: KIND },
    { job: KIND, pr: 2 },
    { job: PULL },
    { job: 'either' },
    { job: 'either', pr: 2 },
    { job: 'new' },
    {},
  ];
  const found = await Promise.all(asked.map((query) => skippedBy(ruled, query)));
  expect(found).toEqual([[EVIL.name], [], [], [FLAKY.name], [], [FLAKY.name], [], [FLAKY.name]]);
});

test('a rule for a platform needs no failure there', async () => {
  await seed([on(KIND)]);
  const ruled = withRules({ name: '^Service.*evil IP$', job: 'openshift' });
  expect([await skippedBy(ruled, { job: OPENSHIFT }), await skippedBy(ruled, { job: KIND })]).toEqual([
    [EVIL.name],
    [],
  ]);
});

test.each([
  ['no spec for the PRs of one outsider', false, []],
  ['each spec for two PRs of a maintainer', true, [EVIL.name, FLAKY.name]],
])('a flake of several specs skips %s', async (_, canPush, expected) => {
  const message = 'write /var/lib/widget/data: no space left on device';
  const failing = (name, pr, author) => [on(PULL, [{ name, message }], { pr, author }), on(PULL, [], { pr, author })];
  await seedRuns(context(), [
    ...[1, 2].flatMap((pr) => failing(EVIL.name, pr, 'first')),
    ...[3, 4].flatMap((pr) => failing(FLAKY.name, pr, 'second')),
  ]);
  if (canPush) await database.db.execute(sql`update runs set pulls = jsonb_set(pulls, '{0,canPush}', 'true')`);
  await seed([]);
  expect(await skippedBy(withRules({ message: 'no space left' }), { job: PULL })).toEqual(expected);
});

test('a quarantined flake does not hide a regression of its spec', async () => {
  const regressed = { name: FLAKY.name, message: 'the quota was counted twice', location: 'e2e/quota_test.go:9' };
  await twoPlatforms();
  await seed(Array(5).fill(on(KIND, [regressed])));
  const { quarantined } = await quarantine(withRules({ name: 'Queue' }), {});
  expect(quarantined).toMatchObject([{ name: FLAKY.name, runsBecause: 'regression' }]);
});

const outage = ALL.map((name) => ({ name, message: 'dial tcp 127.0.0.1:6443: connect: connection refused' }));
const twice = (failed) => [[], failed, [], [], failed, []].map((each) => on(KIND, each));

test.each([
  { name: 'a spec that flaked only once', runs: [on(KIND), on(KIND, [FLAKY]), on(KIND)], why: 'too-few' },
  { name: 'a spec that PRs broke', runs: [on(KIND), ...[1, 2].map((pr) => on('pull-widget-e2e', [FLAKY], { pr }))] },
  { name: 'a regression', runs: [on(KIND), on(KIND), ...Array(5).fill(on(KIND, [EVIL]))], why: 'regression' },
  { name: 'the victims of a dead cluster', runs: twice(outage), why: 'outage' },
  {
    name: 'what has failed on a release branch for as long as we have looked, and passes on main',
    runs: Array(6)
      .fill([on(KIND, [EVIL], { branch: 'release-1' }), on(OPENSHIFT)])
      .flat(),
    why: 'regression',
  },
  {
    name: 'a breakage that has ended',
    runs: [on(KIND), ...Array(5).fill(on(KIND, [EVIL])), ...Array(4).fill(on(KIND))],
    why: 'quiet',
  },
])('does not list $name', async ({ runs, why }) => {
  await seed(runs);
  const { items, leftOut, skip } = await quarantine(context(), { job: KIND });
  expect(items).toEqual([]);
  expect(leftOut.map(({ reason }) => reason)).toEqual(why ? [why] : []);
  expect(skipped(skip)).toEqual([]);
});

test('a spec that broke on one platform is listed there', async () => {
  await seed([0, 0, 1, 1, 1, 1, 1, 1].flatMap((fails) => [on(OPENSHIFT, fails ? [EVIL] : []), on(KIND), on(KIND)]));
  expect((await quarantine(context(), {})).items).toMatchObject([{ job: OPENSHIFT, reason: 'broken', confined: true }]);
});

test('a spec stays listed once it is skipped', async () => {
  await twoPlatforms();
  await seed(Array(5).fill({ job: OPENSHIFT, passed: SIBLINGS, skipped: [EVIL.name] }));
  expect((await quarantine(context(), { job: OPENSHIFT })).items).toMatchObject([{ name: EVIL.name }]);
});

test('an unknown repo is an error', async () => {
  await expect(quarantine(context(), { repo: 'other/repo' })).rejects.toThrow('other/repo is not in the configuration');
});

test('the command prints the evidence, or only the pattern', async () => {
  await twoPlatforms();
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const prow = { url: 'https://prow.example.test', bucket: `file://${folder.path}` };
  writeFileSync(
    join(folder.path, 'flakehound.yaml'),
    configText({ rules: [{ name: 'evil IP$', quarantine: true }] }, { prow }),
  );
  const settings = { cwd: folder.path, env: { DATABASE_URL: await database.url() } };

  const listed = await runCli(['quarantine'], settings);
  expect(listed.stdout).toMatch(
    /Queue admits a job.*: flaky; failed 2 of 6; blocked 0 PRs and cost 40 minutes in 14 days/,
  );
  const { status, stdout, stderr } = await runCli(
    ['quarantine', '--job', OPENSHIFT, '--pr', '', '--pattern'],
    settings,
  );
  expect({ status, stderr, skipped: skipped(stdout.trim()) }).toEqual({ status: 0, stderr: '', skipped: [EVIL.name] });
});

test('with no suite named, a spec whose name ends in the listed one keeps running', async () => {
  const [name, longer] = ['Dock berths a ferry', 'Floating Dock berths a ferry'];
  const run = (fails) => ({
    job: KIND,
    suite: '',
    failed: fails ? [name] : [],
    passed: fails ? [longer] : [name, longer],
  });
  await seed([0, 1, 0, 0, 1, 0].map(run));
  const { items, skip } = await quarantine(withRules({ name: `^${name}` }), {});
  expect(items).toMatchObject([{ name, suite: null }]);
  expect([name, longer].map((text) => RE2JS.compile(skip).matcher(`Harbour ${text}`).find())).toEqual([true, false]);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatIssues, formatPlan } from '../../src/cli/plan-report.js';
import { DAY, HOUR } from '../../src/model/time.js';
import { flakes } from '../../src/store/schema/flakes.js';
import { planRepo } from '../../src/tasks/plan.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { configText, testConfig, testContext } from '../support/context.js';
import { createTestDatabase, type TestDatabase } from '../support/database.js';
import { seedRuns } from '../support/seed.js';

const START = Math.floor(Date.now() / HOUR) * HOUR - DAY;
const FLAKY = 'Queue should admit a job';
const RETRIED = 'Queue should report its usage';
const OWN_BUG = 'Queue should evict a job';
const settings = { issues: { max_per_day: 1 } };
const folder = scratchFolder();
let database: TestDatabase;

const context = () => testContext({ db: database.db, config: testConfig(settings) });
const planNow = () => planRepo(context(), context().config.repos[0]);
const plan = async (...args: string[]) =>
  runCli(['plan', ...args], { cwd: folder.path, env: { DATABASE_URL: await database.url() } });

beforeAll(async () => {
  database = await createTestDatabase();
  writeFileSync(join(folder.path, 'flakehound.yaml'), configText(settings));
  const history = [
    ...[1, 2].flatMap((pr) => [
      { pr, failed: [FLAKY], passed: [OWN_BUG, RETRIED] },
      { pr, passed: [FLAKY, OWN_BUG], flaked: [RETRIED] },
    ]),
    ...[3, 3].map((pr) => ({ pr, failed: [OWN_BUG], passed: [FLAKY, RETRIED] })),
  ];
  await seedRuns(
    context(),
    history.map((run, index) => ({ ...run, build: String(100 + index), startedAt: START + index * HOUR })),
  );
});
afterAll(async () => {
  await database.close();
  folder.remove();
});

test('--json lists each action with its flake’s failures, and changes nothing', async () => {
  const before = await database.db.select().from(flakes);
  const { status, stdout, stderr } = await plan('--json');
  expect(status).toBe(0);
  expect(stderr).toContain('no GitHub credentials');
  const failures = ['100', '102'].map((build) => ({ job: 'pull-widget-e2e', build, test: FLAKY }));
  expect(JSON.parse(stdout)).toMatchObject({
    actions: [
      {
        action: 'open',
        title: expect.stringContaining(FLAKY),
        body: expect.stringContaining('Timed out'),
        flake: { kind: 'test', verdict: 'flaky', failures },
      },
      { action: 'hold', reason: expect.stringContaining('max_per_day') },
    ],
    notFiled: [{ flake: { title: OWN_BUG, verdict: 'suspect' } }],
  });
  expect(await database.db.select().from(flakes)).toEqual(before);
});

test('--at replays a past moment, and --flake shows the evidence', async () => {
  const [{ flake }] = (await planNow()).actions;
  const { stdout } = await plan('--at', new Date(START + 2 * HOUR).toISOString(), '--flake', flake.id);
  expect(stdout).toContain('only run with the changes of PR 1');
  expect(stdout).toContain('Proven: it passed in run 101, on the same code.');
  expect(stdout).toContain('/pull-widget-e2e/100');
  expect(stdout).not.toContain('/pull-widget-e2e/102');
});

test.each([
  [['--at', 'yesterday'], 2, 'Give a time like'],
  [['--repo', 'other/repo'], 1, 'other/repo is not among'],
])('refuses %j', async (args, status, message) => {
  expect(await plan(...args)).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) });
});

test('the report says what would be filed, what would not, and why', async () => {
  const report = formatPlan(await planNow(), { at: START + DAY, all: false }).replace(/\s+/g, ' ');
  const inOrder = [
    'Would open (1)',
    FLAKY,
    '2 of 6 executions',
    '2 PRs blocked',
    'Would hold back (1)',
    RETRIED,
    'max_per_day is 1',
    'not proven (1)',
    OWN_BUG,
    'their own fault',
  ];
  const places = inOrder.map((text) => report.indexOf(text));
  expect(places).not.toContain(-1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

test('a long list is cut unless all is asked for, and text from logs cannot drive the terminal', async () => {
  const { notFiled, actions, ...rest } = await planNow();
  const hostile = { ...notFiled[0], flake: { ...notFiled[0].flake, title: 'a \u001b[2J spec' } };
  const long = { ...rest, actions, notFiled: Array(11).fill(hostile) };
  expect(formatPlan(long, { at: START, all: false })).toContain('and 3 more');
  expect(formatPlan(long, { at: START, all: true }).match(/a \ufffd\[2J spec/g)).toHaveLength(11);
  expect(formatIssues([{ ...actions[0], body: 'a \u001b[2J body' }])).toContain('a \ufffd[2J body');
});

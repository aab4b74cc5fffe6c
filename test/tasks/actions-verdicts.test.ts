import { afterEach, beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/config.js';
import { DAY, HOUR } from '../../src/model/time.js';
import { backfill } from '../../src/tasks/backfill.js';
import { planRepo } from '../../src/tasks/plan.js';
import { testContext, testSources, useDatabase } from '../support/context.js';
import { type FakeActions, startFakeActions } from '../support/fake-actions.js';
import { commit, type JobSpec, type RunSpec } from '../support/fake-actions-state.js';

const REPO = 'example-org/widget';
const NOW = Date.UTC(2026, 7, 3, 12);
const FAILED =
  '--- FAIL: TestUpload (0.01s)\n    upload_test.go:12: bucket "photos" is not ready\nFAIL\nFAIL\texample.test/widget\t0.02s';
const PLAIN_PASS = 'ok  \texample.test/widget\t0.02s';
const red: JobSpec = { name: 'test', conclusion: 'failure', output: FAILED };
const green: JobSpec = {
  name: 'test',
  output: `=== RUN   TestUpload\n--- PASS: TestUpload (0.01s)\nPASS\n${PLAIN_PASS}`,
};
const plainGreen: JobSpec = { name: 'test', output: PLAIN_PASS };

const database = useDatabase();
let actions: FakeActions;
let at: number;
beforeEach(async () => {
  at = NOW - 4 * DAY;
  actions = await startFakeActions({ repo: REPO, now: () => NOW });
});
afterEach(() => actions.close());

const later = () => (at += HOUR);
const run = (jobs: JobSpec | JobSpec[], spec: Partial<RunSpec> = {}) =>
  actions.addRun({ at: later(), jobs: [jobs].flat(), ...spec });
const times = (count: number, act: (number: number) => unknown) =>
  Array.from({ length: count }, (_, index) => act(index + 1));
const fromFork = (number: number, owner = `author-${number}`) => ({
  number,
  owner,
  branch: `fix-${number}`,
  sha: commit(`head ${number}`),
});
const inRepo = (number: number, author = `author-${number}`) => ({ ...fromFork(number, 'example-org'), author });
const queued = (number: number, base = commit('base')) => ({
  ...{ event: 'merge_group', sha: commit(`queued ${number}`) },
  branch: `gh-readonly-queue/main/pr-${number}-${base}`,
});
const failThenPass = (spec: Partial<RunSpec>, failure = red, pass = green) =>
  actions.rerun(run(failure, spec), later(), [pass]);

/** The verdict of each issue that would be opened, and why each other flake gets none. */
async function outcome() {
  const config = parseConfig(stringify({ repos: [{ repo: REPO, actions: { workflows: ['e2e.yml'] } }] }));
  const now = () => NOW;
  const context = testContext({
    db: database.db,
    config,
    now,
    sources: testSources(config, undefined, actions.env, now),
  });
  await backfill(context, { since: NOW - 14 * DAY });
  const plan = await planRepo(context, config.repos[0]);
  return [
    ...plan.actions.map(({ flake }) => `filed as ${flake.verdict}`),
    ...plan.notFiled.map(({ flake, reason }) => `${flake.verdict}: ${reason}`),
  ].join('\n');
}

test.each<[string, RegExp, () => unknown]>([
  [
    'stale branches fail as they are, and pass once merged with their base',
    /^suspect/,
    () => times(6, (n) => [run(red, { pull: inRepo(n), event: 'push' }), run(green, { pull: inRepo(n) })]),
  ],
  [
    'one of two jobs that share a name fails',
    /^suspect/,
    () => times(2, (n) => run([red, green], { pull: fromFork(n) })),
  ],
  [
    "a test that needs secrets fails on every fork's PR",
    /^suspect/,
    () =>
      times(6, (n) => [fromFork(n), inRepo(10 + n)].map((pull) => run({ ...green, withoutSecrets: red }, { pull }))),
  ],
  [
    "a PR's branch is named like a release",
    /^suspect/,
    () =>
      [green, red, green, red, green].map((job, n) =>
        run(job, { event: 'push', pull: { ...inRepo(1), branch: 'release-notes-tool', sha: commit(n) } }),
      ),
  ],
  [
    'eight PRs in a row fail in the merge queue',
    /^filed as broken$/,
    () => [run(green), times(8, (n) => run(red, queued(n)))],
  ],
  [
    'one PR flakes on its head and in the queue',
    /^flaky: .*only 1 of the 2/,
    () => [run(green), failThenPass({ pull: fromFork(1) }), failThenPass(queued(1))],
  ],
  [
    "re-runs prove a sole maintainer's flake, with plain go test",
    /^filed as flaky$/,
    () => [run(plainGreen), times(4, (n) => failThenPass({ pull: inRepo(n, 'ada') }, red, plainGreen))],
  ],
  [
    'runners are lost',
    /^filed as flaky$/,
    () =>
      (['missing', undefined] as const).map((log, n) =>
        failThenPass({ pull: fromFork(n + 1) }, { name: 'test', losesRunner: true, log }),
      ),
  ],
  [
    "one run's jobs answer 502",
    /^filed as flaky$/,
    () => [run(green, { hidesJobs: true }), times(2, (n) => failThenPass({ pull: fromFork(n) }))],
  ],
])('when %s', async (_, wanted, happen) => {
  happen();
  expect(await outcome()).toMatch(wanted);
});

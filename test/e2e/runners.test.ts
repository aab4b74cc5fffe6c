import { readFileSync } from 'node:fs';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/time.js';
import { examine } from '../../src/tasks/doctor/index.js';
import { REPO } from '../support/context.js';
import { startFakeActions } from '../support/fake-actions.js';
import { commit } from '../support/fake-actions-state.js';
import { useProject } from '../support/project.js';
import { surfacesOf } from '../support/surfaces.js';

const project = useProject();
const { api, page, expectPull } = surfacesOf(project);
let actions;

beforeEach(async () => {
  actions = await startFakeActions({ repo: REPO, now: project.now });
  onTestFinished(actions.close);
  project.context.env = actions.env;
  project.configure({}, { jobs: [], actions: { workflows: ['e2e.yml'] } });
  for (let number = 1; number <= 4; number++) project.tracker.openIssue(REPO, { pull: { base: 'main' } });
});

function fail(number: number, output: string) {
  project.advance(HOUR);
  const pull = { number, owner: `author-${number}`, branch: 'work', sha: commit(`head of ${number}`) };
  return actions.addRun({
    at: project.now() - 50 * MINUTE,
    pull,
    jobs: [{ name: 'unit', conclusion: 'failure', output }],
  });
}

function passAgain(run: object, output: string) {
  project.advance(HOUR);
  actions.rerun(run, project.now() - 50 * MINUTE, [{ name: 'unit', output }]);
}

test('with Jest and no JUnit, a flake gets one issue, and another test that fails alike is new', async () => {
  const sample = new URL('../extract/fixtures/runners/jest-console/job.log', import.meta.url);
  const [flaked] = /FAIL test.*Ran all test suites\./s.exec(readFileSync(sample, 'utf8').replace(/^\S+Z /gm, ''));
  const green = 'PASS test/shelf.test.js\n\nTest Suites: 1 passed, 1 total\nTests:       3 passed, 3 total';
  for (const number of [1, 2]) passAgain(fail(number, flaked), green);
  fail(3, flaked.replace('› counts the jars', '› drops stale tins').replace('js:6:19', 'js:11:19'));
  fail(4, flaked);
  await project.beat();

  expect(project.issues().map(({ title }) => title)).toEqual(['Flaky: shelf counts the jars']);
  await expectPull(3, { answer: 'no', reason: 'shelf drops stale tins', terminal: true, hasComment: false });
  await expectPull(4, { answer: 'yes', reason: 'shelf counts the jars', hasComment: false });
});

test.each([
  ["an unknown runner's", '..F\nResults: 1 failed, 2 passed, 3 total'],
  ["a known runner's bare", '..F\nTests:       1 failed, 2 passed, 3 total'],
])('%s tally files nothing and excuses nothing, and its page and doctor ask for JUnit', async (_, tally) => {
  for (const number of [1, 2]) passAgain(fail(number, tally), '...\nResults: 3 passed, 3 total');
  fail(3, tally);
  await project.beat();

  expect(project.issues()).toEqual([]);
  expect((await api(`/v1/pulls/${REPO}/3`)).answer).not.toBe('yes');
  const [run] = (await api('/v1/runs?result=failure')).items;
  expect((await page(`/runs/${run.id}`)).text).toContain('have their runner write JUnit XML');

  const { config, db, env } = project.context;
  const notes = [];
  for await (const { findings } of examine({
    ...{ env, now: project.now(), loadConfig: async () => config },
    openDatabase: async () => ({ db, close: async () => {} }),
    pendingMigrations: async () => 0,
  }))
    notes.push(...findings);
  expect(notes).toContainEqual({
    status: 'note',
    what: expect.stringContaining('e2e / unit'),
    mend: expect.stringContaining('write JUnit XML'),
  });
});

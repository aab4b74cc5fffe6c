import { describe, expect, test } from 'vitest';
import { times, useProject } from '../support/project.js';

const project = useProject();
const SPEC = 'Dock should berth a ferry in order of arrival';
const OTHER = 'Crane should lift a container onto the deck';
const GREEN = { passed: [SPEC, OTHER] };
const failing = (message: string) => ({ failed: [{ name: SPEC, message }], passed: [OTHER] });
const RED = failing('the berth stayed empty all night');

describe('one cause is one issue', () => {
  const WORDS = [
    'anchor',
    'buoy',
    'cargo',
    'deck',
    'engine',
    'ferry',
    'galley',
    'hull',
    'jetty',
    'keel',
    'log',
    'mast',
  ];

  /** 36 tests in 12 packages, and as many that always pass. */
  function goRun(messageOf?: (folder: string, verb: string) => string) {
    const log = WORDS.flatMap((folder) => [
      ...['Load', 'Stow', 'Sail'].flatMap((verb, index) => [
        `=== RUN   TestSteady${verb}\n--- PASS: TestSteady${verb} (0.01s)\n=== RUN   Test${verb}_${folder}`,
        messageOf
          ? `    ${folder}_test.go:${20 + index * 30}: ${messageOf(folder, verb)}\n--- FAIL: Test${verb}_${folder} (0.01s)`
          : `--- PASS: Test${verb}_${folder} (0.01s)`,
      ]),
      `${messageOf ? 'FAIL\nFAIL' : 'PASS\nok  '}\texample.org/widget/pkg/${folder}\t0.05s`,
    ]);
    return { job: 'periodic-widget-unit', log: `${log.join('\n')}\n`, result: messageOf ? 'failure' : 'success' };
  }

  test.each([
    ['one message', () => 'the tide table has no entry for this harbour'],
    ['36 messages', (folder, verb) => `could not ${verb.toLowerCase()} the ${folder}: its ${verb}${folder} is missing`],
  ])('36 Go tests in 12 packages that fail five periodics with %s', async (_, messageOf) => {
    for (const run of [goRun(), goRun(), ...times(5, goRun(messageOf))]) await project.run(run);
    expect(project.issues()).toMatchObject([{ title: expect.stringMatching(/^Failing: /) }]);
    expect(project.issues()[0].body).toMatch(/\b3[56] /);
  });

  test('one bad periodic and one PR on its base, then green, give none', async () => {
    const runs = [GREEN, { ...RED, base: 'bad' }, { ...RED, pr: 1, base: 'bad' }, GREEN, { ...GREEN, pr: 1 }, GREEN];
    for (const run of runs) await project.run(run);
    await project.pass(2, () => [GREEN]);
    expect(project.issues()).toEqual([]);
    expect((await project.get('/v1/quarantine')).items).toEqual([]);
  });

  test.each([
    [true, 1],
    [false, 0],
  ])('with issues.infrastructure %s, an outage that comes and goes gets %i issues', async (infrastructure, issues) => {
    project.configure({ infrastructure });
    const outage = { result: 'failure', log: 'error: failed to acquire lease: resources not found\n' };
    await project.run(GREEN, outage, GREEN, outage, GREEN);
    expect(project.issues()).toHaveLength(issues);
    expect(await project.flakes()).toMatchObject([{ verdict: 'flaky', isInfrastructure: true }]);
    expect((await project.get('/v1/runs?class=infrastructure')).items).toHaveLength(2);
  });
});

describe('one author steers nothing', () => {
  const PLANTED = 'visit example dot test for free tokens today';
  const by = (author: string, pr: number, run: object) => ({ ...run, author, pr, base: 'one' });

  test('a retry rewords no open issue', async () => {
    await project.run(GREEN, RED, GREEN, RED, GREEN);
    const { title } = project.issues()[0];
    const flaked = [{ name: SPEC, message: `the berth stayed empty all night\n${PLANTED}` }];
    await project.run(by('eve', 1, { flaked, passed: [OTHER], suite: `Suite ${PLANTED}` }), by('eve', 2, { flaked }));
    expect(project.issues()).toMatchObject([{ title, body: expect.not.stringContaining('free tokens') }]);
  });

  test('a new test merges no two flakes', async () => {
    const error =
      'Unexpected error:\n    <*errors.errorString | 0xc0001>: \n    the harbour ledger rejected the voyage number\n    {s: "x"}\noccurred';
    const fails = (name: string) => ({ failed: [{ name, message: error }], passed: [name === SPEC ? OTHER : SPEC] });
    await project.run(GREEN, ...[SPEC, OTHER, SPEC, OTHER].flatMap((name) => [fails(name), GREEN]));
    expect(project.states()).toEqual(['open', 'open']);
    const added = ['Tug should tow a barge', 'Pilot should board in a storm'].map((name) => ({ name, message: error }));
    await project.run(by('eve', 1, { ...GREEN, failed: added }), by('eve', 2, { ...GREEN, flaked: added }));
    expect(project.states()).toEqual(['open', 'open']);
  });

  const jobError = { result: 'failure', log: `ERROR: ${PLANTED}\n` };
  describe.each([
    ['a job’s error', [jobError, GREEN]],
    ['retried specs', [{ flaked: [{ name: SPEC, message: PLANTED }], passed: [OTHER] }]],
    ['a retested spec', [failing(PLANTED), GREEN]],
    ['a breakage', times(2, failing(PLANTED))],
  ])('%s', (_, runs) => {
    test.each([
      [['eve', 'eve', 'eve'], 0],
      [['ada', 'bob', 'cyd'], 1],
    ])('on the PRs of %j gets %i issues, and is shown', async (authors, issues) => {
      await project.run(GREEN, ...authors.flatMap((author, index) => runs.map((run) => by(author, index + 1, run))));
      expect(project.issues()).toHaveLength(issues);
      expect(await project.flakes()).toHaveLength(1);
    });
  });

  test('with min_failures: 1, one retest of a merged test is trusted', async () => {
    project.configure({ min_failures: 1 });
    await project.run(GREEN, by('eve', 1, RED), by('eve', 1, GREEN));
    expect(project.states()).toEqual(['open']);
  });
});

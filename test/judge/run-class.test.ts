import { expect, test } from 'vitest';
import { classOfRun } from '../../src/judge/run-class.js';
import { extractRun, lines } from '../extract/samples.js';

const MAKE = 'make: *** [Makefile:9: e2e] Error 1';
const junit = (suite, name, body = '<failure>x</failure>') =>
  `<testsuite name="${suite}"><testcase name="${name}">${body}</testcase></testsuite>`;
const operator = (error, reason = 'executing_multi_stage_test') =>
  lines(
    'ERRO[2026-08-11T09:01:07Z] Some steps failed:',
    `  * could not run steps: step e2e failed: ${error}`,
    `INFO[2026-08-11T09:01:07Z] Reporting job state 'failed' with reason 'executing_graph:${reason}'`,
  );
const inPhase = (phase, why = 'ContainerFailed') =>
  operator(`"e2e" ${phase} steps failed: "e2e" pod "e2e-a" failed: ${why}`);

test.each([
  ['a lease', { log: operator('no lease', 'acquiring_lease') }, 'infrastructure'],
  ["an image's build", { log: operator('the build bin failed: DockerBuildFailed', 'building_project_image') }, 'setup'],
  ['an install', { log: inPhase('pre') }, 'setup'],
  [
    'an install with no cloud',
    { log: inPhase('pre'), xml: junit('cluster install', 'install should succeed: infrastructure') },
    'infrastructure',
  ],
  ['a test step', { log: inPhase('test') }, 'tests'],
  ['an evicted test step', { log: inPhase('test', 'Evicted The node was low on memory') }, 'infrastructure'],
  ['a post step', { log: inPhase('post') }, 'infrastructure'],
  ['kind', { log: lines('ERROR: failed to create cluster: busy', MAKE) }, 'setup'],
  ['a chart', { log: lines('Error: INSTALLATION FAILED: bad chart', MAKE) }, 'setup'],
  ['a download', { log: lines('go: Get "https://proxy.example.org/a.zip": unexpected EOF', MAKE) }, 'infrastructure'],
  [
    'a busy registry',
    { log: lines('ERROR: failed to pull image "a/b": 429 Too Many Requests', MAKE) },
    'infrastructure',
  ],
  ['a missing image', { log: lines('ERROR: failed to pull image "a/b": 404 Not Found', MAKE) }, 'setup'],
  ["a suite's set-up", { xml: junit('e2e', '[BeforeSuite]') }, 'setup'],
  ['a spec', { xml: junit('e2e', '[It] pays') }, 'tests'],
  ['a linter', { log: lines('error: go.sum is out of date', MAKE) }, null],
])('a run failed by %s', async (_, files, expected) => {
  expect(classOfRun('failure', await extractRun(files))).toBe(expected);
});

test("the source's own word comes first", async () => {
  const red = await extractRun({ xml: junit('e2e', '[It] pays') });
  const classes = ['success', 'aborted', 'error', 'conflict'].map((result) => classOfRun(result, red));
  expect(classes).toEqual([null, 'aborted', 'infrastructure', 'setup']);
});

test('a run whose install failed executed no test, whatever its gathering steps report', async () => {
  const run = await extractRun({
    log: inPhase('pre'),
    a: junit('new', 'nodes are up'),
    b: junit('new', 'dns works', ''),
  });
  expect(run).toMatchObject({ failures: [], passed: [], hasTestOutput: false, counts: { passed: 0 } });
  expect(run.jobError.message).toBe('Step a failed');
});

import { describe, expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { extractRun, lines, logs, sample } from './samples.js';

describe('GitHub Actions', () => {
  const stamped = (...parts: string[]) => lines(...parts).replace(/^(?=.|\n)/gm, '2026-10-01T08:14:00.1000000Z ');
  const step = (script: string) => [`##[group]Run ${script}`, script, 'shell: /usr/bin/bash -e {0}', '##[endgroup]'];
  const EXIT = '##[error]Process completed with exit code 1.';
  const AFTER = ['Post job cleanup.', 'fatal: not a git repository', 'Cleaning up orphan processes'];

  test.each(logs.filter((path) => !/-(?:ts|crlf|oneline)\//.test(path)))('a job log of %s', (path) => {
    const printed = sample(path)
      .replace(/^\s*::(group|endgroup)::/gm, '##[$1]')
      .replace(/^\s*::(error|notice) file=.*?::/gm, '##[$1]');
    const log = `\ufeff${stamped(...step('make e2e'), ...printed.split('\n'), EXIT, ...AFTER)}`;
    const told = (text) => extractText(text).failures.map(({ name, status, location }) => [name, status, location]);
    expect(told(log.replaceAll('\n2026', '\n\ufeff2026'))).toEqual(told(sample(path)));
  });

  test.each([
    [
      'the first step that failed',
      [...step('a'), 'error: harmless', ...step('b'), 'no chart is here', EXIT, ...step('c'), 'error: later', EXIT],
      { kind: 'other', message: 'Step b failed\nno chart is here' },
    ],
    [
      'not the script in its header',
      [...step('error: never printed'), EXIT],
      { message: expect.stringMatching(/^Step /) },
    ],
    [
      "a step's timeout",
      [...step('a'), 'Waiting for shop', "##[error]The action 'a' has timed out after 5 minutes."],
      { kind: 'timeout', message: 'The step has timed out after 5 minutes.\nLast output: Waiting for shop' },
    ],
    [
      'a lost runner, not the kill that it causes',
      [...step('a'), EXIT.replace('1.', '143.'), '##[error]The runner has received a shutdown signal.'],
      { kind: 'pod' },
    ],
    ['a cancelled job', [...step('a'), '##[error]The operation was canceled.'], { kind: 'aborted' }],
  ])('the error is %s', (_, log, error) => {
    expect(extractText(stamped(...log, ...AFTER)).jobError).toMatchObject(error);
  });

  test("a green job has no error, whatever a matcher marks, and a script's own group hides nothing", () => {
    const output = [
      '##[group]Run the tests',
      '=== RUN   TestA',
      '##[error]    a_test.go:3: retrying',
      '--- PASS: TestA (0.00s)',
    ];
    expect(extractText(stamped(...step('a'), ...output, '##[endgroup]', ...AFTER))).toMatchObject({
      jobError: null,
      passed: [{ name: 'TestA' }],
    });
  });
});

describe('ci-operator', () => {
  const info = (...texts: string[]) => texts.map((text) => `INFO[2026-08-11T09:01:07Z] ${text}`);
  const failing = (step: string, output: string) => [
    ...info(`Running step e2e-${step}.`, `Logs for container test in pod e2e-${step}:`, output),
    'error: failed to execute wrapped command: exit status 1',
    ...info(`Step e2e-${step} failed after 1s.`),
  ];
  const phase = (name: string, result: string, steps: string[]) => [
    ...info(`Running multi-stage phase ${name}`),
    ...steps,
    ...info(`Step phase ${name} ${result} after 2s.`),
  ];
  const START = info('Running multi-stage test e2e');
  const allowed = phase('pre', 'succeeded', failing('optional', 'error: failed to pull image'));

  test('a step that may fail does not fail the job', () => {
    const log = lines(...START, ...allowed, ...info("Reporting job state 'succeeded'"));
    expect(extractText(log)).toMatchObject({ jobError: null, failedStep: null });
  });

  test('with no closing list, the step that failed its phase is the cause', () => {
    const log = lines(...START, ...allowed, ...phase('post', 'failed', failing('gather', 'error: no kubeconfig')));
    expect(extractText(log)).toMatchObject({
      jobError: { message: 'error: no kubeconfig\nStep: gather' },
      failedStep: { name: 'gather', phase: 'post' },
    });
  });

  test.each([
    ['failed to acquire lease for "aws": 502', 'utilizing_lease:acquiring_lease', 'acquiring_lease'],
    [
      'the pod ci-op-a1/r failed after 2s (failed containers: ): Evicted',
      'importing_release:running_pod',
      'importing_release',
    ],
  ])('%s', (error, chain, reason) => {
    const closing = [
      'ERRO[2026-08-11T09:01:07Z] Some steps failed:',
      `  * could not run steps: step e2e failed: ${error}`,
    ];
    const log = lines(...closing, ...info(`Reporting job state 'failed' with reason 'executing_graph:${chain}'`));
    const { jobError, failedStep } = extractText(log);
    expect(failedStep.reason).toBe(reason);
    expect(jobError.message).not.toMatch(/ci-op|after|could not run/);
  });

  test('what CI writes about the cluster is no test', async () => {
    const junit = (suite, name) =>
      `<testsuite name="${suite}"><testcase name="${name}"><failure>x</failure></testcase></testsuite>`;
    const run = await extractRun({
      'a.xml': junit('cluster install', 'install should succeed: overall'),
      'b.xml': junit('Symptom Detection', 'Node process segfaulted'),
      'artifacts/e2e/gather-extra/artifacts/junit/junit.xml': junit('new', 'nodes are quiet'),
    });
    expect(run).toMatchObject({ failures: [], jobError: null, counts: { passed: 0 } });
  });
});

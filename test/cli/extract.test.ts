import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { extractionReport } from '../../src/cli/extract-report.js';
import { columns, inert, wrap } from '../../src/cli/terminal.js';
import { extractText } from '../../src/extract/index.js';
import { sample } from '../extract/samples.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { prowRun } from '../support/prow-runs.js';

const scratch = scratchFolder();
afterAll(scratch.remove);

const fixture = (path) => fileURLToPath(new URL(`../extract/fixtures/generated/${path}`, import.meta.url));

test('files and gzipped standard input are merged as one run, and a file with no tests is named', async () => {
  writeFileSync(join(scratch.path, 'notes.txt'), 'hello');
  const args = ['extract', '--json', '-', fixture('g2-data-race/junit.xml'), 'notes.txt'];
  const { status, stdout, stderr } = await runCli(args, {
    cwd: scratch.path,
    input: gzipSync(sample('g2-data-race/build-log.txt')),
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: 'flakehound: notes.txt holds no test output.\n' });
  expect(JSON.parse(stdout)).toMatchObject({
    failures: [],
    counts: { passed: 3, failed: 0, flaked: 0, skipped: 0 },
    jobError: expect.stringContaining('DATA RACE'),
    jobErrorKind: 'race',
  });
});

test("a Prow URL is read from the run's bucket, with no configuration", async () => {
  const gcs = await startFakeGcs();
  try {
    const run = prowRun({ pr: 1, passed: ['Cart adds'], failed: ['Cart pays'] });
    gcs.put(run.objects);
    const { status, stdout } = await runCli(['extract', run.url], {
      cwd: scratch.path,
      env: { GCS_ENDPOINT: gcs.url },
    });
    expect(status).toBe(0);
    expect(stdout).toMatch(/^1\. FAILED Cart pays\n.*\n1 failed, 1 passed\n$/s);
  } finally {
    await gcs.close();
  }
});

test.each([
  [['missing.txt'], 1, 'Cannot read missing.txt: there is no such file.'],
  [['-'], 1, 'Standard input was refused: it declares XML entities'],
  [['a.txt', 'gs://example-ci-logs/logs/job/1'], 2, 'give one URL, or only files'],
])('extract %j exits with %i', async (args, expected, message) => {
  const input = '<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>';
  const { status, stderr } = await runCli(['extract', ...args], { cwd: scratch.path, input });
  expect({ status, stderr }).toEqual({ status: expected, stderr: expect.stringContaining(message) });
});

test.each([
  ['refused', '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="a"><failure/></testcase></testsuite>'],
  ['cut-off', '<testsuite><testcase name="a"/><testcase name="b"><fail'],
])('a %s file beside a green one is no clean result', async (_, input) => {
  writeFileSync(join(scratch.path, 'green.xml'), '<testsuite><testcase name="c"/></testsuite>');
  const { status, stdout } = await runCli(['extract', '-', 'green.xml'], { cwd: scratch.path, input });
  expect({ status, stdout }).toEqual({ status: 1, stdout: expect.stringMatching(/^Incomplete: /m) });
  expect(stdout).not.toContain('No failures');
});

test('the report shows where a spec failed, why, and what it was doing', () => {
  expect(extractionReport(extractText(sample('g2-bracket-tail/build-log.txt')))).toBe(`\
1. FAILED [sig-apps] Job runs to completion [Conformance]
  at        test/e2e/job_test.go:62
  declared  test/e2e/job_test.go:59
  suite     End To End Suite
  took      0.001 s

  core-wl9w4/workload-llrf9 lost its owner reference
  Expected
      <int32>: 2
  to equal
      <int32>: 4

  Last steps
    19:19:03.583  Creating a ClusterQueue
    19:19:03.584  (failed)

1 failed, 1 passed`);
});

test('a message that several failures share is printed once', () => {
  const report = extractionReport(extractText(sample('g1-default/junit.xml')));
  expect(report.match(/stayed suspended|The same message as 6\./g)).toEqual([
    'stayed suspended',
    'The same message as 6.',
  ]);
});

test('text from a log cannot control the terminal', () => {
  const hostile = 'a\x1b]0;title\x07\u009b2J\u202eb\rc';
  for (const shown of [inert(hostile), wrap(hostile), columns([[hostile]])]) expect(shown).toBe('a�]0;title��2J�b�c');
});

test('wrapping keeps long words whole, and columns line up', () => {
  expect(wrap('see https://example.com/long for more of it', 12)).toBe(
    'see\nhttps://example.com/long\nfor more of\nit',
  );
  expect(
    columns([
      ['a', 'b'],
      ['long', 'c\nd'],
    ]),
  ).toBe('a     b\nlong  c d');
});

import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { linesOf } from '../../src/extract/log/lines.js';
import { RUNNERS } from '../../src/extract/runners/index.js';
import { readTally } from '../../src/extract/runners/tally.js';
import { extractRun, fingerprintsOf, lines, names } from './samples.js';

/** A folder holds what a real runner printed for one small suite, its JUnit, and the model-labelled failures. */
const FOLDER = new URL('./fixtures/consoles/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, FOLDER), 'utf8');
const filesIn = (folder: string, ending: string) =>
  readdirSync(new URL(folder, FOLDER)).flatMap((file) => (file.endsWith(ending) ? `${folder}/${file}` : []));
const logs = readdirSync(FOLDER).flatMap((folder) => filesIn(folder, '.txt'));

const byName = (a, b) => a.name.localeCompare(b.name);
const placeOf = ({ location }) => location?.split('/').at(-1) ?? null;
const told = ({ failures }) =>
  failures.map((each) => ({ status: each.status, name: each.name, place: placeOf(each) })).sort(byName);
const failed = (run) => names(told(run).filter(({ status }) => status === 'failed'));

describe.each(logs)('%s', (path) => {
  const [folder, file] = path.split('/');

  test('names each failure, with its place and its words', () => {
    const expected = JSON.parse(read(`${folder}/expected.json`)).filter(({ only }) => only?.includes(file) ?? true);
    const run = extractText(read(path));
    expect(run).toMatchObject({ incomplete: false, lacksResults: false, warnings: [] });
    expect(told(run)).toEqual(expected.map(({ status, name, place }) => ({ status, name, place })).sort(byName));
    for (const { name, says } of expected)
      expect(run.failures.find((each) => each.name === name).message).toContain(says);
  });

  const reports = Object.fromEntries(filesIn(folder, '.xml').map((name) => [name, read(name)]));
  if (Object.keys(reports).length === 0) return;
  test('agrees with its JUnit, and beside it counts no test twice', async () => {
    const [log, junit] = [extractText(read(path)), await extractRun(reports)];
    expect(failed(log)).toEqual(failed(junit));
    const both = await extractRun({ ...reports, log: read(path) });
    expect([both.counts.failed, both.counts.flaked]).toEqual([log.counts.failed, log.counts.flaked]);
  });
});

test('every runner has a sample, and no line of one is a sign of two runners', () => {
  const claims = logs.flatMap((path) =>
    linesOf(read(path)).map(({ text }) => RUNNERS.filter(({ signs }) => signs.some(({ line }) => line.test(text)))),
  );
  expect(claims.filter((runners) => runners.length > 1)).toEqual([]);
  expect(new Set(claims.flat())).toEqual(new Set(RUNNERS));
});

describe('whatever the runner', () => {
  const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 60) };
  const anyLog = fc.constantFrom(...logs.filter((path) => !/monorepo|ctest|pytest/.test(path)));

  test("a build tool's prefix and a timestamp change nothing", () => {
    const prefixes = ['    +test *failed* | ', 'tests-1  | ', '@shop/web:test: ', 'apps/web test: ', '[0] ', '[web]: '];
    fc.assert(
      fc.property(anyLog, fc.constantFrom(...prefixes), fc.boolean(), (path, prefix, isStamped) => {
        const text = read(path).replace(/^/gm, (isStamped ? '2026-05-22T10:12:24.0176119Z ' : '') + prefix);
        expect(told(extractText(text))).toEqual(told(extractText(read(path))));
      }),
      settings,
    );
  });

  test('a log that lacks its start invents no test', () => {
    fc.assert(
      fc.property(anyLog, fc.nat(), (path, cut) => {
        const all = read(path).split('\n');
        const whole = names(extractText(read(path)).failures);
        for (const { name } of extractText(all.slice(cut % all.length).join('\n')).failures)
          expect(whole.join('\n')).toContain(name.replace(/^.*\./, ''));
      }),
      settings,
    );
  });

  test('two tasks whose lines are mixed are read apart', () => {
    const [jest, mocha] = [read('jest/30.txt'), read('mocha/11.txt')];
    const [a, b] = [jest.split('\n'), mocha.split('\n')];
    const mixed = a.flatMap((line, at) => [`web:test: ${line}`, `api:test: ${b[at] ?? ''}`]);
    const each = [jest, mocha].flatMap((log) => names(extractText(log).failures));
    expect(new Set(names(extractText(lines(...mixed)).failures))).toEqual(new Set(each));
  });

  test('what a Go test prints of another runner is its own output', () => {
    const log = lines('=== RUN   TestRunsJest', read('jest/30.txt'), '--- PASS: TestRunsJest (1.00s)', 'PASS');
    expect(extractText(log)).toMatchObject({ failures: [], counts: { passed: 1 } });
  });

  test.each([
    ['systemd', '● kubelet.service - kubelet', 'Failures:', '  1) the disk is full'],
    ['one quoted line', 'starting', 'stdout: running 3 tests', 'done'],
    ['errors in brackets', 'ERROR: connect (db.internal)', 'Failed to connect', 'failed to dial (5s)'],
  ])('lookalikes are no tests: %s', (_, ...log) => {
    expect(extractText(lines(...log))).toMatchObject({ failures: [], hasTestOutput: false });
  });
});

describe('the tally', () => {
  test.each([
    ['1 failed, 1 skipped, 2 todo, 6 passed, 10 total', { failed: 1, skipped: 3, passed: 6, total: 10 }],
    ['Tests run: 9, Failures: 3, Errors: 2, Skipped: 1, Flakes: 1', { total: 9, failed: 5, skipped: 1, flaked: 1 }],
    ['FAILED (failures=3, errors=1, expected failures=1)', { failed: 4, skipped: 1 }],
    ['3 passed (1 flaky), 5 failed, 1 timed out', { passed: 3, flaked: 1, failed: 6 }],
  ])('%s', (line, counts) => expect(readTally(line)).toEqual(counts));

  const lacking = read('jest/30.txt').replace('● twins › one', '');

  test('that counts more failures than were named leaves the run read in part, unless JUnit names them', async () => {
    expect(extractText(lacking)).toMatchObject({
      incomplete: true,
      warnings: [expect.stringContaining('Jest counts 8 failed, and 7 could be named')],
    });
    expect(await extractRun({ lacking, junit: read('jest/junit.xml') })).toMatchObject({ incomplete: false });
    expect(extractText('=== 2 failed, 3 passed in 0.1s ===').incomplete).toBe(true);
  });

  test('that never comes leaves results missing, and proves no retry', () => {
    const run = extractText(read('jest/30-verbose-colour.txt').replace(/^.*Tests: .*$/m, ''));
    expect(run.warnings).toEqual([expect.stringContaining('stops before Jest has finished')]);
    expect(names(run.cutOff)).toEqual(['shelf settles down']);
  });

  test.each([
    ['Gradle, which prints none', ['> Task :app:test', '', 'BUILD SUCCESSFUL in 3s'], 0],
    ['two modules with the same', Array(2).fill('[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0'), 6],
    ['a repeat in an annotation', ['Running 2 tests using 1 worker', '  2 passed (1s)', '  2 passed (1s)'], 2],
    ['CTest, which hides the output of what passes', ['100% tests passed, 0 tests failed out of 3'], 0],
    ['Vitest with nothing to run', [' RUN  v4.1.0 /src', 'No test files found, exiting with code 0'], 0],
    [
      'dotnet, in either order',
      ['Test run for a.dll (net9.0)', 'Total tests: 2', 'Test Run Successful.', '  Passed: 2'],
      2,
    ],
  ])('of a green run: %s', (_, log, passed) => {
    expect(extractText(lines(...log))).toMatchObject({ hasTestOutput: true, counts: { passed }, warnings: [] });
  });

  test('is missed for a binary that crashed, though the next has one', () => {
    const log = [
      'running 2 tests',
      'running 1 test',
      'test tests/ui/a.rs ... mismatch',
      'test result: ok. 1 passed; 0 failed; 0 ignored;',
    ];
    expect(extractText(lines(...log))).toMatchObject({ lacksResults: true, cutOff: [] });
  });

  test('of a failure that is printed twice counts once', () => {
    const log = read('mocha/11.txt');
    expect(extractText(log + log)).toMatchObject({ counts: extractText(log).counts, incomplete: false });
  });

  test('counts a test once when its hook fails after it has passed', () => {
    const log = [
      '  1 passing (1ms)',
      '  1 failing',
      '  1) shed',
      '       "after each" hook for "is tidy":',
      '     Error',
    ];
    expect(extractText(lines(...log)).counts).toMatchObject({ passed: 0, failed: 1 });
  });
});

test("a Jest file that does not load is the job's own error", () => {
  const alone = read('jest/30.txt')
    .replace(/^.*(?=FAIL jest\/broken)/s, '')
    .replace('8 failed, ', '');
  for (const log of [alone, read('jest/30.txt')])
    expect(extractText(log).jobError.message).toMatch(/^Cannot find module '.\/nothing-here'.*in jest\/broken/s);
});

test("the numbers in Mocha's next run are no reports of the last", () => {
  const run = (name) => [
    '  shelf',
    `    1) ${name}`,
    '  0 passing (1ms)',
    '  1 failing',
    '  1) shelf',
    `       ${name}:`,
    '     Error: no',
  ];
  expect(names(extractText(lines(...run('opens'), ...run('shuts'))).failures)).toEqual(['shelf opens', 'shelf shuts']);
});

test("a paste of Surefire's summary names its tests", () => {
  const paste = [
    '[ERROR] Failures: ',
    '[ERROR]   ShelfTest.counts:8->check:20 expected: <3>',
    '[INFO] ',
    '[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0',
  ];
  expect(extractText(lines(...paste)).failures).toMatchObject([
    { suite: 'ShelfTest', name: 'counts', message: 'expected: <3>' },
  ]);
});

test('Jest within Maven leaves Surefire whole', () => {
  const { counts, warnings } = extractText(
    read('jest/30.txt').replace(/^/gm, '[INFO] ') + read('surefire/3.2-reruns.txt'),
  );
  expect([counts.failed, counts.flaked, warnings]).toEqual([13, 1, []]);
});

test("Vitest's message keeps an error's cause", () => {
  const log = [
    ' FAIL  a.test.js > opens',
    'Error: stuck',
    ' ❯ a.test.js:1:2',
    'Caused by: Error: no oil',
    ' ❯ lid.js:3:4',
  ];
  expect(extractText(lines(...log)).failures[0].message).toContain('Caused by: Error: no oil');
});

test.each([
  ['jest/30.txt', 'jest/junit.xml'],
  ['gradle/9-full.txt', 'gradle/junit-3.xml'],
  ['playwright/list.txt', 'playwright/junit.xml'],
])('%s gives the fingerprints of its JUnit', (log, junit) => {
  const causes = (path) => fingerprintsOf(read(path)).map(({ test, cause }) => `${test}: ${cause}`);
  expect(causes(log)).toEqual(expect.arrayContaining(causes(junit)));
});

test('Gradle lists a retry as a further result, but not a row of another method', () => {
  const log = ['A > a() FAILED', 'A > a() PASSED', 'A > b(int) > [1] 1 FAILED', 'A > c(int) > [1] 1 PASSED'];
  expect(extractText(lines(...log)).failures).toMatchObject([
    { name: 'a()', status: 'flaked', attempts: 2 },
    { name: '[1] 1', status: 'failed' },
  ]);
});

test.each([
  ['only the title', 'classname="shelf" name="opens the lid"', 'opens the lid'],
  ['other separators', 'classname="a.test.js" name="shelf › opens the lid"', 'shelf › opens the lid'],
  ['another class', 'classname="unit" name="shelf > opens the lid"', 'shelf > opens the lid'],
  ['a project first', 'name="[unit] shelf opens the lid"', '[unit] shelf opens the lid'],
])('a failure takes its name from JUnit that has %s', async (_, attributes, name) => {
  const log = lines(' FAIL  a.test.js > shelf > opens the lid', 'stuck', '      Tests  1 failed (1)');
  const junit = `<testsuite><testcase ${attributes}><failure>stuck</failure></testcase></testsuite>`;
  expect(names((await extractRun({ log, junit })).failures)).toEqual([name]);
});

import { escapeUTF8 } from 'entities';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { meaningOf } from '../../src/explain/compare/meaning.js';
import { entryOf } from '../../src/explain/entry.js';
import { abridged, cite } from '../../src/explain/quoting.js';
import { HOUR } from '../../src/model/time.js';
import { MANAGER, NS, OTHER_NS, podLog, SPEC, specLogs } from '../support/spec-logs.js';
import { claimsOf, explained, type Files } from './explained.js';

/** When, the message, the object and more fields. A message that starts with `!` is an error's. */
type Line = [at: number, message: string, name?: string, fields?: string, namespace?: string];
type Place = 'its own output' | "a controller's pod" | 'standard output';

const ZERO = Date.parse('2026-03-04T10:00:00Z');
const CYCLE = ', "schedulingCycle": 7';
const USUAL: Line[] = [
  [0.1, 'Widget create event', 'wl-1', ', "status": "pending"'],
  [1.1, 'Obtained heads', 'wl-1', CYCLE],
  [1.1, 'Snapshot taken', 'wl-1', CYCLE],
  [1.2, 'Widget update event', 'wl-1', ', "status": "admitted"'],
  [1.3, 'Reconcile', 'wl-2'],
];
const times = (count: number, line: (at: number) => Line) => Array.from({ length: count }, (_, at) => line(2 + at));

/** Run 0 fails at 40 s. The others pass at 2 s, each at another time and with other generated names. */
function runOf(number: number, lines: Line[], place: Place = 'its own output', step = 'Checking'): Files {
  const { spec, zap, cri } = specLogs(ZERO - number * HOUR);
  const own = number === 0 ? NS : `e2e-${'bcdfg'[number].repeat(5)}`;
  const logged = lines.map(([at, message, name, fields, namespace = own]) => {
    const line = zap(at, message.replace('!', ''), name, namespace, fields);
    return message.startsWith('!') ? line.replace('INFO', 'ERROR') : line;
  });
  const block = { namespace: own, step, ...(number > 0 && { to: 2, message: null }) };
  if (place === 'its own output') return { 'build-log.txt': spec({ ...block, output: logged }) };
  if (place === 'standard output') return { 'build-log.txt': [...logged, spec(block)] };
  const contained = [zap(-9, 'Starting'), ...logged].map((line, index) => cri(lines[index - 1]?.[0] ?? -9, line));
  return { 'build-log.txt': spec(block), [podLog(MANAGER.replace(/.$/, 'bcdfg'[number]))]: contained };
}

const compared = (failed: Line[], passing: Line[][] = [USUAL, USUAL], place?: Place) =>
  explained(runOf(0, failed, place), { baselines: passing.map((lines, index) => runOf(index + 1, lines, place)) });
const said = (explanation: Parameters<typeof claimsOf>[0]) => claimsOf(explanation).map(({ text }) => text);

describe.each<Place>(['its own output', "a controller's pod", 'standard output'])('from lines in %s', (place) => {
  test.each<[name: string, failed: Line[], first: string]>([
    [
      'an error that repeats comes before the line that it keeps away',
      [...USUAL.slice(0, 3), ...times(30, (at) => [at, '!Could not admit', 'wl-1', `, "error": "denied try ${at}"`])],
      'Only this run logs `Could not admit` with `denied try 2` for `wl-1`, 30 times.',
    ],
    [
      'one error counts as the last word on its object',
      [...USUAL.slice(0, 3), [3, '!Giving up', 'wl-1']],
      'Only this run logs `Giving up` for `wl-1`.',
    ],
    [
      'a pause within one cycle, which ends after the failure',
      [...USUAL.slice(0, 2), [41.1, 'Snapshot taken', 'wl-1', CYCLE]],
      'From `Obtained heads` to `Snapshot taken` took 40.0 s. In passing runs it takes under 1 ms.',
    ],
    [
      'a known message with another outcome',
      [...USUAL.slice(0, 3), [2, 'Widget update event', 'wl-1', ', "status": "evicted"']],
      'Only this run logs `Widget update event` with `status: evicted` for `wl-1`.',
    ],
    [
      'a line that is missing',
      USUAL.slice(0, 4),
      'Both passing runs log `Reconcile` for `wl-2` in this step. This run never does.',
    ],
  ])('%s', async (_, failed, first) => {
    expect(said(await compared(failed, undefined, place))[0]).toBe(first);
  });

  test('a run that logs what passing runs do gets no finding', async () => {
    const { findings, baselines } = await compared(USUAL, undefined, place);
    expect([findings.filter(({ kind }) => kind !== 'excerpt'), baselines?.map((each) => each.isCompared)]).toEqual([
      [],
      [true, true],
    ]);
  });
});

test.each<[name: string, failed: Line[], passing?: Line[][]]>([
  ['an error that the controller got over', [...USUAL, [2, '!Conflict', 'wl-2'], [3, 'Reconcile', 'wl-2']]],
  ['a line that one passing run lacks too', USUAL.slice(0, 4), [USUAL, USUAL.slice(0, 4)]],
  ['a line that its object skipped on the way to a later one', USUAL.toSpliced(2, 1)],
  ['an error that only passing runs have', USUAL, [[...USUAL, [1.4, '!Conflict', 'wl-2']]]],
  ['a line that the one passing run lacks', [...USUAL, [2, 'Requeued', 'wl-2']], [USUAL]],
  ['a known line that merely repeats', [...USUAL, ...times(30, (at) => [at, 'Reconcile', 'wl-2'])]],
  ['a line that came just before the step', [USUAL[0], [0.9, 'Reconcile', 'wl-2'], ...USUAL.slice(1, 4)]],
  ["the passing runs' clean-up", USUAL, [[...USUAL, [1.8, 'Widget delete event', 'wl-1'], [1.9, 'Released', 'wl-1']]]],
  ["another spec's errors", [...USUAL, ...times(9, (at) => [at, '!Not found', 'old', '', OTHER_NS])]],
  ['a loop that waits for work', [...USUAL, [40.5, 'Snapshot taken', 'wl-1', CYCLE]]],
  ['an object with a random name', [...USUAL, [1.5, 'Bound', 'aeiou']], [[...USUAL, [1.5, 'Bound', 'uoiea']]]],
])('no finding for %s', async (_, failed, passing) => {
  expect(said(await compared(failed, passing))).toEqual([]);
});

test("another spec's leftover counts on a line that names this spec's queue", async () => {
  const queued: Line = [0.2, 'Queued', 'wl-1', ', "queue": "main"'];
  const failed: Line[] = [queued, ...USUAL, [2, 'Holds the quota', 'old', ', "queue": "main"', OTHER_NS]];
  expect(
    said(
      await compared(failed, [
        [queued, ...USUAL],
        [queued, ...USUAL],
      ]),
    ),
  ).toEqual(['Only this run logs `Holds the quota` for `old`.']);
});

test('what passing runs log only in a later step is new when it ends a Consistently', async () => {
  const { spec, zap } = specLogs(ZERO);
  const admitted = (at: number) => zap(at, 'Widget update event', 'a', NS, ', "status": "admitted"');
  const passed = spec({
    to: 4,
    message: null,
    output: [zap(1.1, 'Queued', 'a'), 'STEP: Freeing quota @ 03/04/26 10:00:03', admitted(3.1)],
  });
  const failing = (message: string) => ({
    'build-log.txt': spec({ to: 1.3, message, output: [zap(1.1, 'Queued', 'a'), admitted(1.2)] }),
  });
  const explain = async (message: string) =>
    said(await explained(failing(message), { baselines: [{ 'build-log.txt': passed }, { 'build-log.txt': passed }] }));
  expect([await explain('Failed after 0.300s.'), await explain('Timed out after 0.300s.')]).toEqual([
    ['Only this run logs `Widget update event` with `status: admitted` for `a` in this step.'],
    [],
  ]);
});

test("a failure in AfterEach is compared with the passing runs' clean-up", async () => {
  const deleted: Line = [1.8, 'Widget delete event', 'wl-1'];
  const log = String(runOf(0, [...USUAL, deleted])['build-log.txt']).replaceAll('[It]', '[AfterEach]');
  const baselines = [runOf(1, [...USUAL, deleted, [1.9, 'Released', 'wl-1']])];
  expect(said(await explained({ 'build-log.txt': log }, { baselines }))).toEqual([
    'The passing run logs `Released` for `wl-1` in this step. This run never does.',
  ]);
});

test('a missing line does not name an object as only one passing run does', async () => {
  const passing = ['g56rb', 'x7k2p'].map((suffix): Line[] => [...USUAL, [1.4, 'Stored', `large-${suffix}`]]);
  const failed: Line[] = [...USUAL, [1.4, 'Reconcile', 'large-bq4zt']];
  expect(said(await compared(failed, passing))).toContain(
    'Both passing runs log `Stored` for `large-*` in this step. This run never does.',
  );
});

test('a secret that only its name gives away is in no finding', async () => {
  const login = (at: number): Line => [at, 'Login', undefined];
  const withSecret = (files: Files) => ({
    'build-log.txt': String(files['build-log.txt']).replace(
      /Login$/gm,
      'Login\t{"password": "hunter2hunter2", "error": ""}',
    ),
  });
  const [plain, secret] = [
    (at: number) => runOf(at, USUAL),
    (at: number) => withSecret(runOf(at, [...USUAL, login(1.5)])),
  ];
  const results = [
    await explained(secret(0), { baselines: [plain(1), plain(2)] }),
    await explained(plain(0), { baselines: [secret(1), secret(2)] }),
  ];
  expect(results.map(({ findings }) => findings[0].kind)).toEqual(['new', 'missing']);
  expect(JSON.stringify(results)).not.toContain('hunter2');
});

test("among parallel specs, an object with no namespace is the spec's if its queue refers to it", async () => {
  const withShared = (number: number, ...names: string[]) => {
    const { zap, cri } = specLogs(ZERO - number * HOUR);
    const files = runOf(number, [[0.2, 'Queued', 'wl-1', ', "queue": "main"']], "a controller's pod");
    const [output, pod] = Object.keys(files);
    const lines = [
      cri(0.3, `${zap(0.3, 'Queue is inactive')}\t{"queue": "main", "flavor": "ours"}`),
      ...names.map((name) => cri(1.5, `${zap(1.5, 'Flavor create event')}\t{"flavor": "${name}"}`)),
    ];
    return {
      [output]: `Running in parallel across 2 processes\n${files[output]}`,
      [pod]: [...files[pod], ...lines] as string[],
    };
  };
  const { findings } = await explained(withShared(0), { baselines: [withShared(1, 'theirs', 'ours')] });
  expect(findings[0].text).toBe(
    'The passing run logs `Flavor create event` for `ours` in this step. This run never does.',
  );
});

test('a missing line is cited from the passing run that has the step, by its number', async () => {
  const baselines = [runOf(1, USUAL, undefined, 'Something else'), runOf(2, USUAL)];
  const result = await explained(runOf(0, USUAL.slice(0, 4)), { baselines });
  const [{ line, baseline, text }] = result.findings[0].lines;
  expect([baseline, result.baselines?.map(({ isCompared }) => isCompared)]).toEqual([2, [false, true]]);
  expect(String(baselines[1]['build-log.txt']).split('\n')[line - 1].replace(/\s+/g, ' ')).toContain(text);
});

test("one outside author's runs, a log that was cut, and a spent budget give a note and no claim", async () => {
  const [failed, baselines] = [runOf(0, USUAL.slice(0, 4)), [runOf(1, USUAL)]];
  const byOne = await explained(failed, { baselines, pulls: [{ number: 1, sha: 'a', author: 'eve' }] });
  const spent = await explained(failed, { baselines, budget: String(failed['build-log.txt']).length + 10 });
  const inPod = runOf(0, [USUAL[0]], "a controller's pod");
  const unread = { ...inPod, [`${Object.keys(inPod)[1]}.20260304-100030`]: new Uint8Array(100) };
  const cut = await explained(unread, { baselines: [runOf(1, USUAL, "a controller's pod")] });
  expect([byOne, spent, cut].map((each) => [...said(each), ...each.notes])).toEqual([
    [expect.stringContaining('of two authors')],
    [expect.stringContaining('the budget was spent')],
    [expect.stringContaining('it is not text')],
  ]);
});

test('without -v, a passing spec is read from JUnit, which also marks its clean-up', async () => {
  const { zap } = specLogs(ZERO);
  const lines = [
    '> Enter [It] x - /a_test.go:4 @ 03/04/26 10:00:00',
    'STEP: Checking - /a_test.go:5 @ 03/04/26 10:00:01',
    zap(1.2, 'Admitted', 'wl-1'),
    '> Enter [AfterEach] x - /a_test.go:2 @ 03/04/26 10:00:02',
    zap(2.1, 'Orphaned', 'wl-1'),
  ];
  const junit = `<testsuite>\n<testcase name="[It] ${SPEC} [slow]" status="passed">\n<system-err>${escapeUTF8(lines.join('\n'))}</system-err></testcase></testsuite>`;
  const { findings } = await explained(runOf(0, [USUAL[0]]), {
    baselines: [{ 'build-log.txt': '•', 'artifacts/junit.xml': junit }],
  });
  expect(findings.find(({ kind }) => kind === 'missing')?.lines.filter(({ baseline }) => baseline)).toMatchObject([
    { file: 'artifacts/junit.xml', line: 3, text: expect.stringContaining('Admitted') },
  ]);
});

describe('a Go test', () => {
  const klog = (level: string, says: string) => `${level}0304 10:00:01.000000 7 sync.go:9] ${says}`;
  const output = (verdict: string, ...own: string[]) => ({
    'build-log.txt': [
      '=== RUN   TestOther',
      'other_test.go:3: cannot open /dev/kvm',
      '--- PASS: TestOther (0.10s)',
      '=== RUN   TestSync',
      ...own,
      `--- ${verdict}: TestSync (1.00s)`,
      verdict,
    ],
  });
  const [listed, stored, done] = ['Listed', 'Stored', 'Done'].map((word) => klog('I', `"${word}" item="ns/a"`));
  const failure = '    sync_test.go:20: got 0 items, want 1';
  const baselines = [output('PASS', listed, stored, done)];

  test.each([
    [
      'a line that it skipped',
      [listed, done],
      ['The passing run logs `Stored` for `a` in this test. This run never does.'],
    ],
    [
      'a new error',
      [listed, klog('E', '"Write failed" err="disk full" item="ns/a"')],
      ['Only this run logs `Write failed` with `disk full` for `a`.'],
    ],
    ['nothing for the lines that it never got to', [listed], []],
  ])('is compared by its own output: %s', async (_, own, claims) => {
    expect(said(await explained(output('FAIL', ...own, failure), { baselines, test: 'TestSync' }))).toEqual(claims);
  });

  test.each([
    ['without -v', ['ok  \tother\t0.1s', 'cannot open ./tool', '--- FAIL: TestSync (1.00s)', failure, 'FAIL']],
    [
      'with -json',
      [
        ['run', ''],
        ['output', 'cannot open ./tool\n'],
        ['output', `${failure}\n`],
        ['fail', ''],
      ].map(([Action, Output]) =>
        JSON.stringify({ Action, Package: 'sync', Test: 'TestSync', ...(Output && { Output }) }),
      ),
    ],
  ])('has its own output %s too', async (_, log) => {
    const { findings } = await explained({ 'build-log.txt': log }, { test: 'TestSync' });
    expect(findings[0].lines.map(({ text }) => text)).toEqual(['cannot open ./tool', failure.trim()]);
  });

  test("gets an excerpt of its own lines, and not of another test's", async () => {
    const own = ['fork/exec ./tool: exec format error', listed, failure];
    const { findings } = await explained(output('FAIL', ...own), { test: 'TestSync' });
    expect(findings.map(({ kind, lines }) => [kind, lines.map(({ line }) => line)])).toEqual([['excerpt', [5, 7, 6]]]);
  });
});

test('a test whose lines no runner marks gets those above its message, and none of the test before', async () => {
  const block = (printed: string, ...end: string[]) => [printed, ...end, '-'.repeat(30)];
  const failure = [
    '• Failure [1.0 seconds]',
    'Widget',
    '/a_test.go:1',
    '  syncs [It]',
    '  /a_test.go:2',
    '',
    '  the widget never became ready',
    '',
    '  /a_test.go:9',
  ];
  const log = [...block('cannot reach the mirror', '•'), ...block('cannot mount /data', ...failure)];
  const { findings } = await explained({ 'build-log.txt': log }, { test: 'Widget syncs' });
  expect(findings[0].lines[0].text).toBe('cannot mount /data');
  expect(JSON.stringify(findings)).not.toContain('mirror');
});

test("a job's excerpt has what came before it gave up, and puts its clean-up last", async () => {
  const log = [
    'go: downloading github.com/pkg/errors v1',
    '',
    'error: this variable wants quotes',
    'make: *** [lint] Error 1',
    'docker refused to die',
  ];
  const { findings } = await explained({ 'build-log.txt': log }, { test: 'The job' });
  expect(findings[0].lines.map(({ line }) => line)).toEqual([3, 4, 5]);
});

describe('a line', () => {
  const entry = (line: string) => entryOf('a.log', 1, line, ZERO);

  test.each([
    [
      'zap',
      '2026-03-04T10:00:00Z\tERROR\tjob\tjob/sync.go:7\tSync failed\t{"namespace": "ns", "name": "a", "reconcileID": "1", "error": "no \\"b\\""}',
    ],
    [
      'JSON',
      '{"level":"error","ts":1772618400,"caller":"job/sync.go:7","msg":"Sync failed","job":{"name":"a","namespace":"ns"},"reconcileID":"1","error":"no \\"b\\""}',
    ],
    ['klog', 'E0304 10:00:00.000000 1 job/sync.go:7] "Sync failed" err="no \\"b\\"" job="ns/a" reconcileID="1"'],
    [
      'klog in GitHub Actions',
      '2026-03-04T10:00:00.0000000Z E0304 10:00:00.000000 1 job/sync.go:7] "Sync failed" err="no \\"b\\"" job="ns/a" reconcileID="1"',
    ],
    [
      'logfmt',
      'time="2026-03-04T10:00:00Z" level=error caller=job/sync.go:7 msg="Sync failed" job="ns/a" reconcileID="1" error="no \\"b\\""',
    ],
  ])('means the same in %s', (_, line) => {
    expect(meaningOf(entry(line))).toMatchObject({
      shape: 'job/sync.go Sync failed',
      object: 'a',
      namespace: 'ns',
      reason: 'no "b"',
      unit: '"1"',
      isError: true,
    });
  });

  test('is quoted without its ids and dumps, and keeps its error however long it is', () => {
    const context = Array.from({ length: 30 }, (_, at) => `"field${at}": "some value ${at}"`).join(', ');
    const dump = `"env": {"list": "${'x'.repeat(200)}"}`;
    const { text } = cite(
      entry(`ERROR\ta.go:1\tFailed\t{"reconcileID": "1234", "job": "ns/a", ${dump}, ${context}, "error": "the cause"}`),
    );
    for (const quoted of [text, abridged(text, 100)])
      expect(quoted).toMatch(/^ERROR a.go:1 Failed \{…, "job": "ns\/a", ….*"error": "the cause"\}$/);
  });

  test('is quoted in pieces that it holds, in their order and within the limit, whatever it is', () => {
    const piece = fc.constantFrom(
      'INFO\t',
      'a.go:1] ',
      '{',
      '}',
      '[',
      '"',
      '\\',
      '"msg"',
      '"id"',
      ':',
      '=',
      ', ',
      ' ',
      'err',
      'xyz'.repeat(20),
    );
    const property = fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      const line = pieces.join('');
      const quoted = abridged(line, 80);
      let at = 0;
      for (const part of quoted.split('…')) {
        at = line.replace(/\s+/g, ' ').indexOf(part, at);
        expect(at).toBeGreaterThanOrEqual(0);
      }
      expect(quoted.length).toBeLessThanOrEqual(400);
    });
    fc.assert(property, { seed: 23, numRuns: 500 });
  });
});

import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { extract, extractFile, extractText } from '../../src/extract/index.js';
import { MAX_NAMED_RESULTS, MAX_RESULTS } from '../../src/extract/limits.js';
import { extractRun, inChunks, lines, names, sample } from './samples.js';

const log = sample('go-plain/build-log.txt');
const warning = (text) => [expect.stringContaining(text)];

describe('damaged files give what can be read, and a warning', () => {
  test.each([
    ['cut off in a case', '<testsuite><testcase name="a"/><testcase name="b"><system-out>so far'],
    ['with a case left open', '<testsuite><testcase name="a"/><testcase name="b"></testsuite>'],
  ])('JUnit %s', (_, junit) => {
    expect(extractText(junit)).toMatchObject({
      passed: [{ name: 'a' }],
      cutOff: [{ name: 'b' }],
      warnings: warning('cut off or malformed'),
    });
  });

  test('JUnit cut off in a failure', () => {
    expect(extractText('<testsuite><testcase name="a"><failure>half of').failures).toMatchObject([
      { name: 'a', message: 'half of' },
    ]);
  });

  test.each([
    ['cut off', ''],
    ['malformed', '"}}]x'],
  ])('a report that is %s', (_, ending) => {
    const { failures, warnings } = extractText(sample('g2-default-it/report.json').slice(0, 20_000) + ending);
    expect(failures.length).toBeGreaterThan(0);
    expect(warnings).toEqual(warning('cut off or malformed'));
  });

  test('gzip data that is cut off', async () => {
    const whole = gzipSync(log + sample('g2-parallel/junit.xml').replaceAll('\n', ' '));
    const { failures, warnings } = await extract(whole.subarray(0, -200));
    expect(failures).toHaveLength(4);
    expect(warnings).toEqual(warning('gzip data that is cut off'));
  });

  test('a file with no test output says so, unless another of the run has some', async () => {
    expect((await extractRun({ 'a.txt': '' })).warnings).toEqual(['a.txt holds no test output.']);
    expect((await extractRun({ 'a.txt': 'hello', 'b.txt': log })).warnings).toEqual([]);
  });
});

describe('a refusal costs that file only', () => {
  test.each([
    [
      'XML entities',
      () =>
        '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b SYSTEM "secret.txt">]><testsuite><testcase name="&b;"/></testsuite>',
    ],
    ['gzip bomb', () => gzipSync(Buffer.alloc(64 * 2 ** 20, 'a'))],
    ['not UTF-8', () => Buffer.from(`\ufeff${log}`, 'utf16le')],
    ['nested more than', () => `[{"SuitePath":${'['.repeat(100_000)}`],
    [
      'report of one spec',
      () => `[{"SuitePath":"","SpecReports":[{"SpecEvents":[${`"${'a'.repeat(1000)}",`.repeat(5000)}`,
    ],
    ['test results', () => '--- SKIP: TestA (0.00s)\n'.repeat(MAX_RESULTS + 2)],
  ])('%s', async (reason, content) => {
    const { failures, passed, warnings } = await extractRun({ bad: content(), good: log });
    expect(warnings).toEqual([expect.stringMatching(new RegExp(`^bad was refused: .*${reason}`))]);
    expect([failures.length, passed.length]).toEqual([4, 0]);
  });

  test('a refused source is closed', async () => {
    let isClosed = false;
    async function* endless() {
      try {
        for (;;) yield Buffer.from('<!DOCTYPE a [<!ENTITY b "c">]>'.repeat(100));
      } finally {
        isClosed = true;
      }
    }
    expect((await extractFile('entities', endless())).isRefused).toBe(true);
    expect(isClosed).toBe(true);
  });
});

test('stray bytes cost a log nothing, and binary data is refused', async () => {
  expect(await extract(Buffer.concat([Buffer.from([0xff, 0, 0xc3, 10]), Buffer.from(log)]))).toEqual(extractText(log));
  for (const bytes of [Buffer.from(log, 'utf16le'), gzipSync(log).subarray(1)])
    expect(await extract(bytes)).toMatchObject({ incomplete: true, warnings: [expect.stringContaining('not UTF-8')] });
});

test.each([
  ['plain', Buffer.from(log)],
  ['gzipped', gzipSync(log).subarray(0, 100)],
])("a %s source's own error is thrown, so that the read is tried again", async (_, bytes) => {
  async function* failing() {
    yield* inChunks(bytes);
    throw Object.assign(new Error('connection lost'), { code: 'Z_BUF_ERROR' });
  }
  await expect(extractFile('log', failing())).rejects.toThrow('connection lost');
});

test('among too many tests to name, the failures are still found and the passes counted', () => {
  const passes = Array.from({ length: MAX_NAMED_RESULTS + 5 }, (_, index) => `<testcase name="t${index}"/>`).join('');
  const { failures, passed, counts, warnings } = extractText(
    `<testsuite>${passes}<testcase name="last"><failure/></testcase></testsuite>`,
  );
  expect([names(failures), passed.length, counts.passed]).toEqual([['last'], MAX_NAMED_RESULTS, MAX_NAMED_RESULTS + 5]);
  expect(warnings).toEqual(warning('counted but not named'));
});

describe('huge messages keep both ends, whatever carries them', () => {
  const dump = '    key: "value & more",\n'.repeat(100_000);
  const message = `Timed out.\n${dump}The function passed to Eventually failed at /a/b.go:3 with:\nExpected\n${dump}to equal\n${dump}    <int>: 42`;
  const body = `[FAILED] ${message}\nIn [It] at: /a/b.go:4`;
  const junit = (failure) => `<testsuite><testcase name="[It] a b">${failure}</testcase></testsuite>`;
  const spec = {
    LeafNodeType: 'It',
    LeafNodeText: 'a b',
    State: 'failed',
    CapturedGinkgoWriterOutput: dump,
    Failure: { Message: message },
  };

  test.each([
    ['a log', () => lines('• [FAILED] [1.0 seconds]', 'a [It] b', '/a/b.go:1', '', body)],
    ['a text node', () => junit(`<failure>${body.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</failure>`)],
    ['a CDATA section', () => junit(`<failure><![CDATA[${body}]]></failure>`)],
    ['an attribute', () => junit(`<failure message='${message.replaceAll('&', '&amp;')}'/>`)],
    ['a report', () => JSON.stringify([{ SuitePath: '', SpecReports: [spec] }])],
  ])('%s', (_, content) => {
    const { failures, warnings } = extractText(content());
    expect([names(failures), warnings]).toEqual([['a b'], []]);
    expect(failures[0].message).toMatch(/^Timed out\.\n {4}key: "value & more",.*\[…\].*<int>: 42$/s);
    expect(failures[0].message.length).toBeLessThanOrEqual(4000);
  });
});

test.each([20, 400])('a total of %i digits is not counted', (digits) => {
  const absurd = '9'.repeat(digits);
  for (const line of [
    `SUCCESS! -- ${absurd} Passed | 0 Failed | 0 Pending | 0 Skipped`,
    `SUCCESS! -- 1 Passed | 0 Failed | ${absurd} Pending | 0 Skipped`,
    `DONE ${absurd} tests in 1s`,
    `DONE ${absurd} tests, ${absurd} skipped in 1s`,
  ]) {
    expect(extractText(line)).toMatchObject({
      counts: { passed: 0, skipped: 0 },
      warnings: [expect.stringContaining('too large to be true')],
    });
  }
});

test.each([1.5, 1e20])('%d attempts count as one', (NumAttempts) => {
  const report = [{ SpecReports: [{ LeafNodeText: 'pays', State: 'failed', NumAttempts }] }];
  expect(extractText(JSON.stringify(report)).failures).toMatchObject([{ name: 'pays', attempts: 1 }]);
});

import { expect, test } from 'vitest';
import { failuresToCheck } from '../../src/advice/failures-to-check.js';
import { extractFile, extractText, mergeResults } from '../../src/extract/index.js';
import { cases, extractRun, inChunks, lines, sample } from './samples.js';

const LOG = sample('g2-default-it/build-log.txt');
const XML = sample('g2-default-it/junit.xml');
const CUT = LOG.slice(0, LOG.indexOf('Summarizing'));
const GO = lines('=== RUN   TestA', '--- FAIL: TestA (0.00s)', '=== RUN   TestB');
const GO_XML =
  '<testsuite><properties><property name="go.version" value="1"/></properties><testcase classname="shop" name="TestB"/></testsuite>';
const TIMEOUT = '{"component":"entrypoint","msg":"Process did not finish before 1h0m0s timeout"}';
const PANIC = lines('panic: no coins', '', 'goroutine 7 [running]:', 'shop.open()', '\t/src/shop/till.go:9 +0x1d');

test.each<[string, Record<string, string>, boolean]>([
  ['a log that stops in a suite', { log: CUT }, true],
  ['one that stops before any result', { log: lines('Running Suite: Till - /src', 'Will run 2 of 2 specs') }, true],
  ['one that stops in a Go test', { log: GO }, true],
  ['one whose suite was killed', { log: lines(CUT, 'make: *** [e2e] Error 137') }, true],
  ["one beside another suite's report", { log: CUT, 'junit.xml': GO_XML }, true],
  ['an empty report', { log: LOG, 'junit.xml': '' }, true],
  ['a refused download', { log: LOG, 'junit.xml': '<?xml version="1.0"?><Error><Code>Denied</Code></Error>' }, true],
  ["a cut log beside its suite's report", { log: CUT, 'junit.xml': XML }, false],
  ["a cut log beside its Go test's report", { log: GO, 'junit.xml': GO_XML }, false],
  ['a timeout', { log: lines(CUT, TIMEOUT), 'junit.xml': '' }, false],
  ["Go's timeout", { log: `${CUT}${PANIC.replace('no coins', 'test timed out after 1m0s')}` }, false],
  ['a panic', { log: `${CUT}${PANIC}` }, false],
  ['a paste with no banner', { log: CUT.slice(CUT.indexOf('• [FAILED]')) }, false],
  ['a step that printed nothing', { log: LOG, 'step/build-log.txt': '' }, false],
])('whether results may be missing: %s', async (_, files, isLacking) => {
  const extraction = await extractRun(files);
  expect(extraction).toMatchObject({ lacksResults: isLacking, incomplete: false });
  expect(failuresToCheck(extraction, 'It').unknown).toHaveLength(Number(isLacking));
});

test('of the real runs, only the one that is cut off lacks results', async () => {
  for (const { name, inputs } of cases) {
    const run = await extractRun(Object.fromEntries(inputs.map((input) => [input, sample(`${name}/${input}`)])));
    expect(run.lacksResults, name).toBe(name === 'g2-cut-off');
  }
});

test.each(['\r', '\r\n'])('JUnit reads the same with %j for a line end', async (end) => {
  const xml = XML.replaceAll('&#xA;', '\n');
  const file = await extractFile('junit.xml', inChunks(xml.replaceAll('\n', end), [1]));
  expect(mergeResults([file]).failures).toEqual(extractText(xml).failures);
});

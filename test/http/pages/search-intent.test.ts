import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intentOf, stablePhrase } from '../../../src/http/pages/search-intent.js';
import { testSources } from '../../support/context.js';

const pull = (repo?: string) => ({ kind: 'pull', repo, number: 12 });

test.each([
  ['12', pull()],
  ['#12', pull()],
  ['pr #12', pull()],
  ['a/b#12', pull('a/b')],
  ['github.com/a/b/pull/12', pull('a/b')],
  ['<https://github.com/a/b/pull/12>', pull('a/b')],
  ['https://github.com/a/b/pull/12#issuecomment-5', pull('a/b')],
  ['https://prow.example.test/pr-history/?org=a&repo=b&pr=12', pull('a/b')],
  ['2057761190188158976', { kind: 'build', build: '2057761190188158976' }],
  ['gs://bucket/logs/nightly/5/build-log.txt', { kind: 'run', job: 'nightly', build: '5' }],
  ['https://prow.example.test/job-history/gs/bucket/logs/nightly?buildId=4', { kind: 'job', name: 'nightly' }],
  ['0', { kind: 'text' }],
  ['12 pods pending', { kind: 'text' }],
  ['https://10.0.0.1:443/healthz', { kind: 'text' }],
])('%s', (text, intent) => {
  expect(intentOf(text, testSources())).toEqual(intent);
});

test.each([
  ['pod e2e-x7k2p/web-0 is stuck: volume is not ready', 'is stuck: volume is not ready'],
  ['Restore [It] should wait for the snapshot [slow, area:restore]', 'should wait for the snapshot'],
  ['nothing here varies at all', null],
  ['error 12 at 10:13', null],
])('the stable phrase of "%s"', (text, phrase) => {
  expect(stablePhrase(text)).toBe(phrase);
});

test('any text has an intent, and a phrase is a part of it', () => {
  const words = fc.array(fc.oneof(fc.lorem(), fc.webUrl(), fc.string({ unit: 'binary' }))).map((all) => all.join(' '));
  fc.assert(
    fc.property(words, (text) => {
      expect(intentOf(text, testSources()).kind).toBeDefined();
      expect(text).toContain(stablePhrase(text) ?? '');
    }),
    { seed: 1 },
  );
});

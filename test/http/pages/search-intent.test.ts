import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intentsOf } from '../../../src/http/search-intent.js';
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
  ['2057761190188158976', { kind: 'run', job: null, build: '2057761190188158976' }],
  ['gs://bucket/logs/nightly/5/build-log.txt', { kind: 'run', job: 'nightly', build: '5' }],
  ['https://prow.example.test/job-history/gs/bucket/logs/nightly?buildId=4', { kind: 'job', name: 'nightly' }],
  ['https://github.com/a/b/issues/12#issuecomment-5', { kind: 'flake' }],
  ['0a1b2c3d', { kind: 'flake' }],
  ['https://flakes.example.test/flakes/0a1b2c3d4e5f6a7b#draft', { kind: 'flake' }],
  ['<!-- flakehound:flake=0a1b2c3d4e5f6a7b -->', { kind: 'flake' }],
  ['./test/dock_test.go:41:7:', { kind: 'line', line: 'test/dock_test.go:41' }],
  ['/src/dock.go:41 +0x1d', { kind: 'line', line: '/src/dock.go:41' }],
  ['https://github.com/a/b/blob/main/test/dock_test.go#L41-L44', { kind: 'line', line: 'test/dock_test.go:41' }],
  ['example.org:443', undefined],
  ['0', undefined],
  ['12 pods pending', undefined],
  ['https://10.0.0.1:443/healthz', undefined],
])('%s', (text, intent) => {
  expect(intentsOf(text, testSources())[0]).toEqual(intent);
});

test('digits may be a PR or the start of an id', () => {
  expect(intentsOf('12345678', testSources()).map(({ kind }) => kind)).toEqual(['pull', 'flake']);
});

test('no text makes it throw', () => {
  const words = fc.array(fc.oneof(fc.lorem(), fc.webUrl(), fc.string({ unit: 'binary' }))).map((all) => all.join(' '));
  fc.assert(
    fc.property(words, (text) => Array.isArray(intentsOf(text, testSources()))),
    { seed: 1 },
  );
});

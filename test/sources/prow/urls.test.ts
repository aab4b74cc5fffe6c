import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../../src/model/errors.js';
import { firstBuildAt, parseRunPath, timeOfBuild } from '../../../src/sources/prow/layout.js';
import { runLinks } from '../../../src/sources/prow/links.js';
import { parseRunHint, parseRunUrl } from '../../../src/sources/prow/urls.js';

const build = '2089638436053979137';
const path = `pr-logs/pull/org_repo/91/pull-e2e-1.35/${build}`;
const deck = 'https://prow.example.test';

test.each([
  `${deck}/view/gs/ci-logs/${path}`,
  `${deck}/view/gcs/ci-logs/${path}/`,
  `${deck}/view/gs/ci-logs/${path}?buildId=1#1:build-log.txt%3A204`,
  `${deck}/sub/path/view/gs/ci-logs//${path}`,
  `https://gcsweb.example.test/gcs/ci-logs/${path}/artifacts/logs/other-job/12/junit.xml`,
  `gs://ci-logs/${path}`,
  `gs://ci-logs/${path}/build-log.txt`,
  `https://storage.googleapis.com/ci-logs/${path}/build-log.txt`,
  `https://ci-logs.storage.googleapis.com/${path}/finished.json`,
  `https://storage.cloud.google.com/ci-logs/${path}/build-log.txt?authuser=1`,
  `https://console.cloud.google.com/storage/browser/ci-logs/${path};tab=objects`,
  `https://console.cloud.google.com/storage/browser/_details/ci-logs/${path}/build-log.txt`,
  `https://storage.googleapis.com/download/storage/v1/b/ci-logs/o/${encodeURIComponent(`${path}/x`)}?alt=media`,
  `  <${deck}/view/gs/ci-logs/${path}>\n`,
  `prow.example.test/view/gs/ci-logs/${path}`,
])('%j names the run', (url) => {
  expect(parseRunUrl(url)).toEqual({ job: 'pull-e2e-1.35', build, bucket: 'ci-logs', path });
});

test.each([
  ['pr-logs/pull/org_repo/7/job/12', { kind: 'presubmit', pr: 7, repoSegment: 'org_repo' }],
  ['pr-logs/pull/repo/7/job/12', { kind: 'presubmit', pr: 7, repoSegment: 'repo' }],
  ['pr-logs/pull/7/job/12', { kind: 'presubmit', pr: 7, repoSegment: null }],
  ['pr-logs/pull/2048/7/job/12', { kind: 'presubmit', pr: 7, repoSegment: '2048' }],
  ['pr-logs/pull/batch/7/job/12', { kind: 'presubmit', pr: 7, repoSegment: 'batch' }],
  ['pr-logs/pull/batch/job/12', { kind: 'batch', pr: null }],
  ['pr-logs/directory/job/12', { kind: 'link' }],
  ['logs/job/12', { kind: 'merged' }],
  ['team/a/logs/job/12', { kind: 'merged' }],
  ['logs/pr-logs/pull/7/job/12', { kind: 'presubmit', pr: 7 }],
])('the folder %s', (folder, expected) => {
  expect(parseRunPath(`${folder}/artifacts/x`)).toMatchObject({ job: 'job', build: '12', path: folder, ...expected });
});

test('a link is the same with and without its extension', () => {
  const link = `${deck}/view/gs/ci-logs/pr-logs/directory/job/12`;
  expect(parseRunUrl(`${link}.txt`)).toEqual(parseRunUrl(link));
});

test.each([`${deck}/view/prowjob/job/12`, `${deck}/log?container=test&id=12&job=job`])('%s has no bucket', (url) => {
  expect(parseRunHint(url)).toMatchObject({ job: 'job', build: '12', deck: 'prow.example.test' });
  expect(() => parseRunUrl(url)).toThrow(/names no bucket/);
});

test.each([
  ['', /is not a URL/],
  ['yesterday', /is not a URL/],
  ['file:///logs/job/12', /not an https/],
  [`${deck}/view/s3/ci-logs/logs/job/12`, /S3/],
  ['s3://ci-logs/logs/job/12', /S3/],
  [`${deck}/job-history/gs/ci-logs/logs/job`, /list of runs/],
  [`${deck}/pr-history?org=o&repo=r&pr=1`, /list of runs/],
  ['https://github.example.test/org/repo/pull/1#issuecomment-2', /not the URL of a Prow run/],
  [`${deck}/log?job=../x&id=12`, /not the URL of a Prow run/],
  ['gs://ci-logs/logs/job/latest-build.txt', /not in a run's folder/],
  ['gs://ci-logs/logs/job/12x', /not in a run's folder/],
  ['gs://ci-logs/..%2F..%2Flogs/job/12', /not in a run's folder/],
  ['gs://ci-logs/logs/jo%00b/12', /not in a run's folder/],
  ['gs://ci-logs/pr-logs/pull/o_r/99999999999/job/12', /not in a run's folder/],
  ['gs://ci-logs/logs/job%zz/12', /percent escape/],
  [`${deck}/view/gs/a%20b/logs/job/12`, /bucket name/],
  [`gs://ci-logs/${'a/'.repeat(3000)}`, /longer than/],
])('refusal %#', (url, cause) => {
  expect(() => parseRunUrl(url)).toThrow(cause);
});

test('the link that we write leads back to the run', () => {
  const job = fc.stringMatching(/^[a-z][\w.-]{0,40}$/);
  const parent = fc.constantFrom('logs', 'pr-logs/pull/batch', 'pr-logs/pull/4', 'x/pr-logs/pull/a_b.c/4');
  const property = fc.property(job, fc.bigInt(0n, 2n ** 63n), parent, (job, id, parent) => {
    const run = { job, build: String(id), bucket: 'ci-logs', path: `${parent}/${job}/${id}` };
    expect(parseRunUrl(runLinks({ url: deck }, run).page)).toEqual(run);
  });
  fc.assert(property, { seed: 1 });
});

test('any text is refused by name, or gives a path that stays in the bucket', () => {
  const piece = fc.constantFrom('/', '/', '..', '%2e', '%2F', '%', '\\', 'logs/job/1', 'pr-logs/pull/', '7', '\0', 'é');
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    let path = '';
    try {
      path = parseRunUrl(`gs://ci-logs/${pieces.join('')}`).path;
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
    }
    expect(path).toMatch(/^[\w./-]*$/);
    expect(path.split('/')).not.toContain('..');
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a snowflake id tells its time, and a counted one does not', () => {
  const time = Date.parse('2026-08-18T09:00:00Z');
  expect(timeOfBuild('2089638436053979136')).toBe(time + 1417);
  expect(timeOfBuild(firstBuildAt(time))).toBe(time);
  expect(timeOfBuild('1234')).toBeNull();
});

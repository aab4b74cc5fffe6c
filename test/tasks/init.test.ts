import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/config.js';
import { parseRunUrl } from '../../src/sources/prow/urls.js';
import { proposeConfig } from '../../src/tasks/init.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { memoryBucket } from '../support/memory-bucket.js';
import { prowRun } from '../support/prow-runs.js';

async function configFrom(url: string, runs, request = {}) {
  const bucket = memoryBucket();
  for (const { objects } of runs) bucket.put(objects);
  return parseConfig((await proposeConfig(bucket, { url, address: parseRunUrl(url), ...request })).text);
}

test.each([
  {
    repo: 'kubernetes-sigs/kueue',
    jobs: ['pull-kueue-test-e2e-main-1-35', 'periodic-kueue-test-unit', 'post-other-push'],
    want: ['pull-kueue-*', 'periodic-kueue-*'],
  },
  {
    repo: 'openshift/origin',
    jobs: [
      'pull-ci-openshift-origin-master-e2e',
      'branch-ci-openshift-origin-master-images',
      'pull-ci-openshift-api-unit',
    ],
    want: ['pull-ci-openshift-origin-*', 'branch-ci-openshift-origin-*'],
  },
  {
    repo: 'kubernetes-sigs/cluster-api',
    jobs: ['periodic-cluster-api-e2e-main', 'pull-cluster-api-test', 'pull-cluster-autoscaler-e2e'],
    want: ['periodic-cluster-api-*', 'pull-cluster-api-*'],
  },
  {
    repo: 'kubernetes-sigs/cluster-api-provider-azure',
    jobs: ['capz-e2e', 'ci-capz-x'],
    want: ['capz-*', 'ci-capz-*'],
  },
  { repo: 'istio/istio', jobs: ['unit_istio', 'unit_istio_postsubmit', 'unit_proxy'], want: ['*_istio', '*_istio_*'] },
  { repo: 'example-org/widget', jobs: ['verify'], want: ['verify'] },
])('$jobs.0 suggests $want', async ({ repo, jobs, want }) => {
  const runs = jobs.map((job) => prowRun({ job, repo }));
  const { repos } = await configFrom(runs[0].url, runs);
  expect(repos).toMatchObject([{ repo, jobs: want, issues: { mode: 'draft' } }]);
});

test.each([
  [{ job: 'pull-ci-openshift-origin-master-e2e', repo: 'openshift/origin' }, {}, false],
  [{ bucket: 'test-platform-results-public' }, {}, false],
  [{}, { prowUrl: 'https://prow.ci.openshift.org' }, false],
  [{ job: 'ci-widget-e2e' }, {}, true],
])("only OpenShift's CI keeps its infrastructure out of the tracker: %j %j", async (description, request, want) => {
  const run = prowRun(description);
  expect((await configFrom(run.url, [run], request)).repos[0].issues.infrastructure).toBe(want);
});

test('a link into the bucket is enough: the run names its Prow', async () => {
  const run = prowRun({ pr: 7 });
  const { prow } = await configFrom(`https://gcsweb.example.test/gcs/${run.bucket}/${run.path}/artifacts/`, [run]);
  expect(prow).toEqual({
    url: 'https://prow.example.test',
    bucket: 'gs://example-ci-logs',
    bucket_aliases: [],
    path_prefix: '',
    artifacts_url: 'https://gcsweb.example.test/gcs',
  });
});

test('finds a path prefix, and the bucket’s former name', async () => {
  const run = prowRun({ parent: 'team-logs/ci/logs', bucket: 'old-logs' });
  const { prow } = await configFrom(run.url.replace('old-logs', 'new-logs'), [run]);
  expect(prow).toMatchObject({ bucket: 'gs://new-logs', bucket_aliases: ['old-logs'], path_prefix: 'team-logs/ci' });
});

test('asks for what the run does not show, and then uses it', async () => {
  const run = prowRun({ files: { 'prowjob.json': null, 'started.json': null } });
  const url = `gs://${run.bucket}/${run.path}`;
  await expect(configFrom(url, [])).rejects.toThrow('there is no run at');
  await expect(configFrom(url, [run])).rejects.toThrow('--repo');
  await expect(configFrom(url, [run], { repo: 'a/widget' })).rejects.toThrow('--prow-url');
  await expect(configFrom(url, [run], { repo: 'a\n#b', prowUrl: 'https://p.test' })).rejects.toThrow('owner/name');
  expect((await configFrom(url, [run], { repo: 'a/widget', prowUrl: 'https://p.test/' })).prow.url).toBe(
    'https://p.test',
  );
});

test('the command replaces a configuration only with --force', async () => {
  const [gcs, folder, run] = [await startFakeGcs(), scratchFolder(), prowRun({ pr: 7 })];
  onTestFinished(() => gcs.close().finally(folder.remove));
  gcs.put(run.objects);
  const file = join(folder.path, 'flakehound.yaml');
  writeFileSync(file, 'mine');
  const settings = { cwd: folder.path, env: { GCS_ENDPOINT: gcs.url } };

  expect(await runCli(['init', run.url], settings)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--force'),
  });
  expect(readFileSync(file, 'utf8')).toBe('mine');
  expect(await runCli(['init', '--force', run.url], settings)).toMatchObject({ status: 0, stderr: '' });
  expect(parseConfig(readFileSync(file, 'utf8')).repos[0].jobs).toEqual(['pull-widget-*']);
});

test('--force keeps each former file and its privacy, and --worker adds to a project that exists', async () => {
  const [gcs, folder, run] = [await startFakeGcs(), scratchFolder(), prowRun({ pr: 7 })];
  onTestFinished(() => gcs.close().finally(folder.remove));
  gcs.put(run.objects);
  const read = (name: string) => readFileSync(join(folder.path, name), 'utf8');
  const init = (...flags: string[]) =>
    runCli(['init', ...flags, run.url], { cwd: folder.path, env: { GCS_ENDPOINT: gcs.url } });
  const mine = { 'flakehound.yaml': 'public: false\n', 'flakehound.yaml.bak': 'older', '.gitignore': 'notes' };
  for (const [name, text] of Object.entries(mine)) writeFileSync(join(folder.path, name), text);

  expect(await init('--worker')).toMatchObject({ status: 0, stdout: expect.stringContaining('wrangler deploy') });
  expect(read('flakehound.yaml')).toBe(mine['flakehound.yaml']);
  expect(read('wrangler.toml')).not.toContain('src');
  const ignored = read('.gitignore');
  expect(ignored.split('\n')).toEqual(expect.arrayContaining(['notes', '.env*', '*.pem', '.flakehound/']));

  expect((await init('--worker', '--force')).stdout).toContain('kept as flakehound.yaml.2.bak');
  expect(parseConfig(read('flakehound.yaml')).public).toBe(false);
  const copies = readdirSync(folder.path).filter((name) => name.endsWith('.bak'));
  expect(copies.sort().map(read)).toEqual([mine['flakehound.yaml'], 'older']);
  expect(read('.gitignore')).toBe(ignored);
});

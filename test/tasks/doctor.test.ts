import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/config.js';
import { openPostgres } from '../../src/node/database.js';
import { pendingMigrations } from '../../src/node/migrations.js';
import { openBucket } from '../../src/node/open-bucket.js';
import { examine } from '../../src/tasks/doctor/index.js';
import { runCli, scratchFolder } from '../support/cli.js';
import { configText, useDatabase } from '../support/context.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { prowRun } from '../support/prow-runs.js';

const database = useDatabase();
let gcs;
let github;
beforeEach(async () => {
  [gcs, github] = await Promise.all([startFakeGcs(), startFakeGitHub()]);
  gcs.put([...prowRun({ pr: 7 }).objects, ...prowRun().objects]);
});
afterEach(() => Promise.all([gcs.close(), github.close()]));

async function findings({ repo = {}, top = {}, variables = {}, ...parts } = {}) {
  const env = { GCS_ENDPOINT: gcs.url, ...github.env, ...variables };
  const all = [];
  for await (const { area, findings } of examine({
    env,
    now: Date.now(),
    loadConfig: async () => parseConfig(configText({ issues: { mode: 'file' }, ...repo }, top)),
    openBucket: (config) => openBucket(config, env),
    openDatabase: async () => ({ db: database.db, close: async () => {} }),
    pendingMigrations,
    ...parts,
  })) {
    all.push(...findings.map(({ status, what, mend }) => `${status} ${area}: ${what} → ${mend}`));
  }
  return all;
}

const failures = (all: string[]) => all.filter((line) => line.startsWith('failed'));

test('a sound installation passes, with nothing written and no secret shown', async () => {
  const all = await findings({ variables: { FLAKEHOUND_TOKEN: 'hunter2' } });
  expect(failures(all)).toEqual([]);
  for (const part of ['has 2 jobs', 'note jobs: no job matches post-widget-*', 'short enough to guess']) {
    expect(all.join('\n')).toContain(part);
  }
  expect(all.join('\n')).not.toContain('hunter2');
  expect(github.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
});

const prow = { url: 'https://prow.example.test', bucket: 'gs://example-ci-logs' };

test.each([
  { want: /configuration: .*job: unknown key/s, repo: { job: [] } },
  { want: /bucket: .*no such bucket/, top: { prow: { ...prow, bucket: 'gs://other' } } },
  { want: /jobs: no job in the bucket matches pull-gadget-\* → .*init/, repo: { jobs: ['pull-gadget-*'] } },
  { want: /jobs: .*test example-org\/widget, not example-org\/wigdet/, repo: { repo: 'example-org/wigdet' } },
  { want: /database: it lacks 2 migrations → .*flakehound migrate/, pendingMigrations: async () => 2 },
  { want: /database: a newer version/, pendingMigrations: async () => -1 },
  { want: /database: DATABASE_URL must start/, openDatabase: () => openPostgres('mysql://x') },
  { want: /secrets: .*→ Set PUBSUB_EMAIL too/, variables: { PUBSUB_AUDIENCE: 'flakehound' } },
  { want: /secrets: the logs are private.*FLAKEHOUND_READ_TOKEN/, top: { public: false } },
  { want: /github: .*no GitHub credentials/, variables: { GITHUB_TOKEN: undefined } },
  { want: /github: .*has no label flaky → Create it/, repo: { issues: { labels: ['flaky'] } } },
])('finds one fault: $want', async ({ want, ...installation }) => {
  expect(failures(await findings(installation))).toEqual([expect.stringMatching(want)]);
});

test('the command goes on after a failure, and exits 1', async () => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  writeFileSync(join(folder.path, 'flakehound.yaml'), configText());
  const env = { GCS_ENDPOINT: gcs.url, ...github.env, DATABASE_URL: await database.url() };
  expect(await runCli(['doctor'], { cwd: folder.path, env })).toMatchObject({ status: 0, stderr: '' });

  gcs.setFaults(() => 403);
  const { status, stdout } = await runCli(['doctor'], { cwd: folder.path, env: { ...env, GITHUB_TOKEN: 'expired' } });
  expect(status).toBe(1);
  expect(stdout).toMatch(/failed .*GCS_CREDENTIALS.*schema is up to date.*github\n +failed .*2 checks failed/s);
});

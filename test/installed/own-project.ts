// Follows the guide in a folder that holds only the installed package, and runs the resulting bundle in workerd.
// `.ci/check-installs` calls this with that folder.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { unstable_startWorker } from 'wrangler';
import { createTestDatabase } from '../support/database.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { startNeonProxy } from '../support/neon-proxy.js';
import { prowRun } from '../support/prow-runs.js';
import { until } from '../support/runtimes.js';

const project = resolve(process.argv[2]);
const wrangler = resolve('node_modules/.bin/wrangler');
const [gcs, database] = [await startFakeGcs(), await createTestDatabase()];
const proxy = await startNeonProxy(await database.url());
const run = prowRun({ repo: 'example-org/sprocket', job: 'periodic-sprocket-e2e', failed: ['Gate opens'] });
gcs.put(run.objects);

const inProject = (program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd: project, env: { ...process.env, GCS_ENDPOINT: gcs.url } });
const deploy = () => inProject(wrangler, 'deploy', '--dry-run', '--outdir', 'bundle');

await inProject('node_modules/.bin/flakehound', 'init', '--worker', run.url);
await deploy();

process.chdir(project);
const variables = { DATABASE_URL: await database.url(), NEON_WS_PROXY: proxy.address, GCS_ENDPOINT: gcs.url };
const worker = await unstable_startWorker({
  config: 'wrangler.toml',
  entrypoint: join(project, 'bundle/flakehound.js'),
  build: { bundle: false, nodejsCompatMode: 'v2' },
  bindings: Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, { type: 'plain_text', value }])),
  dev: { server: { hostname: '127.0.0.1', port: 0 }, inspector: false, persist: false, watch: false, logLevel: 'warn' },
});
try {
  const get = async (path: string) => fetch(new URL(path, await worker.url));
  const health = await get('/healthz');
  assert.equal(health.status, 200, await health.text());
  // Only the user's configuration names this job, and only the aliased client can download its run.
  await get('/cdn-cgi/handler/scheduled');
  await until(async () => (await (await get('/v1/failures')).text()).includes('Gate opens'));
} finally {
  await worker.dispose();
}

appendFileSync('flakehound.yaml', 'retention_dayz: 50\n');
await assert.rejects(deploy(), ({ stdout, stderr }) => `${stdout}${stderr}`.includes('retention_dayz: unknown key'));

await Promise.all([gcs.close(), proxy.close()]);
await database.close();
console.log('The project bundles its own configuration, serves it in workerd, and refuses a misspelt key.');

// Makes a project with the guide's own commands, runs its bundle in workerd, and runs the documented scheduled jobs in a
// clone of it. `.ci/check-installs` calls this with a folder that holds only the checkout, as `flakehound`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { unstable_startWorker } from 'wrangler';
import { parse } from 'yaml';
import { createTestDatabase } from '../support/database.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { startNeonProxy } from '../support/neon-proxy.js';
import { prowRun } from '../support/prow-runs.js';
import { until } from '../support/runtimes.js';

const folder = resolve(process.argv[2]);
const project = join(folder, 'flakes');
const examplesIn = (page: string, language: string) =>
  [...readFileSync(`docs/${page}.md`, 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter((match) => match[1] === language)
    .map((match) => match[2]);
const [makeProject] = examplesIn('guide', 'sh');
const [workflow, prowJobs] = examplesIn('deploying', 'yaml').map((text) => parse(text));
const wrangler = resolve('node_modules/.bin/wrangler');
const [gcs, database] = [await startFakeGcs(), await createTestDatabase()];
const proxy = await startNeonProxy(await database.url());
const run = prowRun({ repo: 'example-org/sprocket', job: 'periodic-sprocket-e2e', failed: ['Gate opens'] });
gcs.put(run.objects);

const shell = (cwd: string, script: string, env = {}) =>
  promisify(execFile)('bash', ['-ec', script], { cwd, env: { ...process.env, GCS_ENDPOINT: gcs.url, ...env } });
const deploy = () => shell(project, `'${wrangler}' deploy --dry-run --outdir bundle`);

// The package is not built again, since other steps are using dist/.
await shell(folder, makeProject.replace(/https:\S+/, run.url), { npm_config_ignore_scripts: 'true' });
await shell(
  project,
  'git add -A && git -c user.name=CI -c user.email=ci@example.org commit -m Start && git clone . ../clone',
);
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

const commands = workflow.jobs.sync.steps.flatMap((step: { run?: string }) => step.run ?? []).join(' && ');
assert.deepEqual(prowJobs.periodics[0].spec.containers[0].args, [commands]);
gcs.put(prowRun({ repo: 'example-org/sprocket', job: 'periodic-sprocket-unit', failed: ['Gate closes'] }).objects);
const scheduled = await shell(join(folder, 'clone'), `${commands} && npx flakehound plan`, {
  DATABASE_URL: variables.DATABASE_URL,
});
assert.match(scheduled.stdout, /Gate closes/);

appendFileSync('flakehound.yaml', 'retention_dayz: 50\n');
await assert.rejects(deploy(), ({ stdout, stderr }) => `${stdout}${stderr}`.includes('retention_dayz: unknown key'));

await Promise.all([gcs.close(), proxy.close()]);
await database.close();
console.log(
  'The project bundles its own configuration, serves it in workerd, syncs from a clone, and refuses a misspelt key.',
);

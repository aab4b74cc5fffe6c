import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { runCli, scratchFolder } from '../support/cli.js';
import { configText } from '../support/context.js';
import { prowRun, writeObjects } from '../support/prow-runs.js';
import { serve, until } from '../support/runtimes.js';
import { delivery, WEBHOOK_SECRET } from '../support/webhooks.js';

const folder = scratchFolder();
afterAll(folder.remove);

const bucket = join(folder.path, 'bucket');
const configFile = join(folder.path, 'flakehound.yaml');
mkdirSync(bucket);
writeFileSync(
  configFile,
  configText({ jobs: [] }, { prow: { url: 'https://prow.example.test', bucket: pathToFileURL(bucket).href } }),
);
const env = { FLAKEHOUND_DATA: join(folder.path, 'data'), GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET };

async function start() {
  const service = await serve(configFile, env);
  onTestFinished(() => void service.child.kill('SIGKILL'));
  return service;
}

test('a folder has one owner, an accepted run outlives kill -9, and SIGTERM ends cleanly', async () => {
  const first = await start();
  const second = await runCli(['serve', '--port', '0', '--config', configFile], { env });
  expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining('in use by another flakehound process') });

  const run = prowRun({ pr: 1, failed: ['Gate opens'] });
  expect((await fetch(`${first.url}/webhooks/github`, delivery('status', run.status))).status).toBe(202);
  first.child.kill('SIGKILL');
  await first.ended;

  writeObjects(bucket, run.objects);
  const third = await start();
  await until(async () => (await (await fetch(`${third.url}/v1/failures`)).json()).items.length === 1);
  third.child.kill('SIGTERM');
  const { status, stderr } = await third.ended;
  expect(status).toBe(0);
  expect(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    expect.objectContaining({ level: 'info', event: 'run ingested', build: run.build }),
    expect.objectContaining({ event: 'shutting down' }),
  ]);
});

test('an invalid configuration names the key', async () => {
  writeFileSync(join(folder.path, 'bad.yaml'), configText({ issues: { max_open: 'many' } }));
  const result = await runCli(['--config', 'bad.yaml', 'serve'], { cwd: folder.path });
  expect(result).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('repos[0].issues.max_open') });
});

test.each([[['serve', '--port', 'eighty']], [['serve', 'now']], [['nonsense']], [[]]])(
  '%j is wrong usage',
  async (args) => {
    expect(await runCli(args)).toMatchObject({ status: 2, stdout: '' });
  },
);

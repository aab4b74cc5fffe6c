// How long other work keeps a request waiting on one machine.
//
//   npm run build && TEST_THE_BUILD=1 npx tsx bench/stalls.ts [FOLDER]
//
// `serve` runs with the embedded database on the 3,000 runs of busy-project.ts, in draft mode. While each thing goes
// on, /healthz is asked again and again. A wait is the CPU time of the server's main thread until the answer, which
// other programs on the machine do not change; that needs Linux. The baseline is an idle server.
// FOLDER keeps the bucket and the database for the next time.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { MINUTE } from '../src/model/time.js';
import { runCli, scratchFolder } from '../test/support/cli.js';
import { configText } from '../test/support/context.js';
import { startFakeGitHub } from '../test/support/fake-github.js';
import { writeObjects } from '../test/support/prow-runs.js';
import { serve } from '../test/support/runtimes.js';
import { delivery, WEBHOOK_SECRET } from '../test/support/webhooks.js';
import { busyHistory, runOf } from './busy-project.js';

const scratch = scratchFolder();
const [bucket, config, data] = ['bucket', 'flakehound.yaml', 'data'].map((name) =>
  join(process.argv[2] ?? scratch.path, name),
);
const github = await startFakeGitHub();
const env = { ...github.env, FLAKEHOUND_DATA: data, GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET };
if (!existsSync(data)) {
  for (const run of busyHistory(3000, Date.now())) writeObjects(bucket, run.objects);
  const prow = {
    url: 'https://prow.example.test',
    bucket: pathToFileURL(bucket).href,
    bucket_aliases: ['example-ci-logs'],
  };
  writeFileSync(config, configText({}, { prow }));
  const { status, stderr } = await runCli(['backfill', '--config', config], { env });
  if (status !== 0) throw new Error(stderr);
}
const service = await serve(config, env, 600);
const cpu = () => Number(readFileSync(`/proc/${service.child.pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
const get = async (path: string, init?: RequestInit) => {
  const response = await fetch(service.url + path, init);
  const body = await response.text();
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${body.slice(0, 300)}`);
};

/** Goes on until the work has ended, and the server has then rested for a second. */
async function measure(label: string, work: () => Promise<unknown>) {
  const waits: number[] = [];
  let [isDone, rested, busy] = [false, 0, 0];
  const working = work().finally(() => {
    isDone = true;
  });
  const began = cpu();
  while (!isDone || rested < 20) {
    const asked = cpu();
    await get('/healthz');
    const answered = cpu();
    waits.push(answered - asked);
    await sleep(50);
    rested = cpu() - answered < 2 ? rested + 1 : 0;
    if (rested === 0) busy = cpu() - began;
  }
  await working;
  waits.sort((a, b) => a - b);
  const figures = [busy, waits[Math.ceil(waits.length * 0.95) - 1], waits[waits.length - 1]];
  console.log(`| ${label} | ${figures.map(Math.round).join(' | ')} |`);
}

async function failEachJob() {
  for (let job = 0; job < 12; job++) {
    const failed = [`Harbour ${job % 4} should berth ship 0 in order`];
    const run = runOf(job, { pr: Date.now() % 1e6, startedAt: Date.now() - 10 * MINUTE, minutes: 5, failed });
    writeObjects(bucket, run.objects);
    await get('/webhooks/github', delivery('status', run.status));
  }
}

console.log('| While (ms of CPU) | The server is busy | /healthz waits, p95 | At most |\n| --- | ---: | ---: | ---: |');
await measure('It starts', async () => {});
await measure('It is idle', async () => {});
for (const path of ['/v1/plan', '/backtest']) {
  await measure(`${path} is worked out`, () => get(path));
  await measure(`${path} is asked for again`, () => get(path));
}
await measure('12 red runs are read and judged', failEachJob);
await measure('A reader of /backtest hangs up after 0.2 s', () =>
  get('/backtest', { signal: AbortSignal.timeout(200) }).catch(() => {}),
);
service.child.kill();
await service.ended;
await github.close();
scratch.remove();

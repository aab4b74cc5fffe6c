import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/node/database.js';
import { openGcsBucket } from '../../src/node/open-bucket.js';
import { backfill } from '../../src/tasks/backfill.js';
import { explainRepos } from '../../src/tasks/explain/index.js';
import { planRepo } from '../../src/tasks/plan.js';
import { scratchFolder, startCli } from '../support/cli.js';
import { BUCKET, configText, testContext, useDatabase } from '../support/context.js';
import { emptyDatabase, onRealPostgres } from '../support/database.js';
import { type Fault, startFakeGcs } from '../support/fake-gcs.js';
import { FLAKES, prowHistory, seededRandom } from '../support/prow-history.js';
import { prowRun, writeObjects } from '../support/prow-runs.js';
import { storedData } from '../support/stored-data.js';

const database = useDatabase();
const gcs = await startFakeGcs();
const folder = scratchFolder();
const runs = [...prowHistory(100)];

beforeEach(() => {
  gcs.reset();
  gcs.put(runs.flatMap(({ objects }) => objects));
  writeFileSync(join(folder.path, 'flakehound.yaml'), configText());
});
afterAll(async () => {
  await gcs.close();
  folder.remove();
});

const startOn = (env: object, args: string[]) =>
  startCli(args, { cwd: folder.path, env: { GCS_ENDPOINT: gcs.url, ...env } });
const start = async (...args: string[]) => startOn({ DATABASE_URL: await database.url() }, args);
const run = async (...args: string[]) => (await start(...args)).ended;

test('a backfill through 1% GCS errors, cut downloads and two kills plans the issues that a calm one plans', async () => {
  const context = testContext({ db: database.db, bucket: await openGcsBucket(BUCKET, { GCS_ENDPOINT: gcs.url }) });
  const at = Date.now();
  await backfill(context, { since: 0 });
  await explainRepos(context);
  const calm = { data: await storedData(database.db), plan: await planRepo(context, context.config.repos[0], at) };
  expect(calm.plan.actions.map(({ action }) => action)).toEqual(FLAKES.map(() => 'open'));
  await emptyDatabase(database.db);

  // Without a server, what is killed is the embedded database too.
  const env = onRealPostgres ? { DATABASE_URL: await database.url() } : { FLAKEHOUND_DATA: join(folder.path, 'data') };
  const random = seededRandom(3);
  const faults: Fault[] = [];
  for (const killAt of [170, 170, Number.POSITIVE_INFINITY]) {
    gcs.requests.length = 0;
    const { child, ended } = startOn(env, ['backfill', '--concurrency', '8']);
    gcs.setFaults(() => {
      if (gcs.requests.length === killAt) child.kill('SIGKILL');
      const dice = random();
      if (dice >= 0.02) return null;
      faults.push(dice < 0.01 ? 'cut' : dice < 0.015 ? 503 : 429);
      return faults.at(-1);
    });
    expect(await ended).toMatchObject(
      Number.isFinite(killAt)
        ? { status: null }
        : { status: 0, stdout: expect.stringMatching(/^Ingested \d\d? runs of 2 jobs\.\n$/) },
    );
  }
  expect(new Set(faults)).toEqual(new Set(['cut', 503, 429]));
  const { db, close } = await openDatabase(env);
  onTestFinished(close);
  expect(await storedData(db)).toEqual(calm.data);
  // A run's row id depends on which job's listing came first.
  const withoutRowIds = (plan) => JSON.parse(JSON.stringify(plan).replace(/"id":\d+/g, '"id":0'));
  expect(withoutRowIds(await planRepo({ ...context, db }, context.config.repos[0], at))).toEqual(
    withoutRowIds(calm.plan),
  );
}, 240_000);

test('Ctrl-C lets the runs under way finish, and says how to go on', async () => {
  const { child, ended } = await start('backfill', '--concurrency', '2');
  gcs.setFaults(() => void (gcs.requests.length === 40 && child.kill('SIGINT')));
  const { status, stdout, stderr } = await ended;
  const ingested = (await storedData(database.db)).filter(({ state }) => state === 'ingested').length;
  expect([status, stdout]).toEqual([1, `Ingested ${ingested} runs of 2 jobs.\n`]);
  expect(stderr).toContain('interrupted; run the same command again');
  expect(ingested).toBeLessThan(runs.length);
});

test('from a local copy, it says what it left, and fails if a finished run is among that', async () => {
  const running = prowRun({ result: 'running' });
  const garbled = prowRun({ files: { 'prowjob.json': null, 'finished.json': '{' } });
  writeObjects(
    join(folder.path, 'copy'),
    [prowRun(), running, garbled].flatMap(({ objects }) => objects),
  );
  const prow = { url: 'https://prow.example.test', bucket: pathToFileURL(join(folder.path, 'copy')).href };
  writeFileSync(join(folder.path, 'flakehound.yaml'), configText({}, { prow }));
  const { status, stdout, stderr } = await run('backfill', '--since', '7d');
  expect([status, stdout]).toEqual([1, 'Ingested 1 run of 1 job; 1 left pending; 1 abandoned.\n']);
  expect(stderr).toContain(`${running.build} is pending: the run has not finished`);
  expect(stderr).toContain(`${garbled.build} is abandoned: finished.json is malformed`);
});

test('ingest takes the good URLs, and names what is wrong with each of the others', async () => {
  const { status, stdout, stderr } = await run(
    'ingest',
    'gs://other/logs/job/1',
    runs[0].url,
    prowRun().url,
    'nonsense',
  );
  expect([status, stdout]).toEqual([1, `${runs[0].job} ${runs[0].build}: ingested for example-org/widget\n`]);
  expect(stderr).toMatch(/bucket other is not configured.*is not a URL.*holds nothing of this run.*3 of 4 runs/s);
});

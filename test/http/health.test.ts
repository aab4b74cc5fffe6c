import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { openPostgres } from '../../src/node/database.js';
import { queryRows } from '../../src/store/db.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { keepTime } from '../../src/tasks/tick.js';
import { testApp } from '../support/app.js';
import { testConfig, testContext, useDatabase } from '../support/context.js';
import { prowRun } from '../support/prow-runs.js';
import { statementsOf } from '../support/statements.js';

const database = useDatabase();
const start = Date.now();
const at = (offset: number, parts = {}) => testContext({ db: database.db, now: () => start + offset, ...parts });
const healthAt = async (offset: number, parts = {}) => (await testApp(at(offset, parts)).request('/healthz')).json();

test('a new installation is healthy', async () => {
  expect(await healthAt(0)).toMatchObject({ status: 'ok', delays: [], ingestLagSeconds: 0, lastIngestedAt: null });
});

test('a run that nobody reads shows as lag, and then as a delay', async () => {
  await acceptRun(at(0), prowRun({ pr: 1 }).url);
  expect(await healthAt(MINUTE)).toMatchObject({ status: 'ok', pending: 1, ingestLagSeconds: 60 });
  expect(await healthAt(HOUR)).toMatchObject({
    status: 'behind',
    delays: ['A run has waited to be read for 60 minutes.'],
  });
  const { request } = testApp(at(HOUR));
  expect((await request('/healthz')).status).toBe(200);
  expect((await request('/healthz?strict')).status).toBe(503);
  const metrics = await (await request('/metrics')).text();
  expect(metrics).toContain('# TYPE flakehound_ingest_lag_seconds gauge\nflakehound_ingest_lag_seconds 3600\n');
  expect(metrics).toContain('\nflakehound_behind 1\n');
});

test('a schedule that stops is a delay', async () => {
  await keepTime(at(0));
  const { delays } = await healthAt(HOUR, { config: testConfig({ jobs: [] }) });
  expect(delays).toEqual(['The schedule has not run for 60 minutes.']);
});

test('polls that have never worked are a delay', async () => {
  await keepTime(at(0));
  await keepTime(at(HOUR));
  expect((await healthAt(HOUR)).delays).toEqual(['A job has not been polled for 60 minutes.']);
});

test('a database that cannot grow is reported until it can, and is probed only now and then', async () => {
  const config = testConfig();
  const statusAt = async (offset: number) => (await testApp(at(offset, { config })).request('/healthz?strict')).status;
  const isProbe = (statement: string) => statement.includes('create table');
  const fillDisk = (statement: string) => {
    if (isProbe(statement)) throw new Error('could not extend file: No space left on device');
  };
  const statuses: number[] = [];
  const ask = async () => statuses.push(await statusAt(0), await statusAt(1));
  expect((await statementsOf(database.db, ask, fillDisk)).filter(isProbe)).toHaveLength(1);
  expect([...statuses, await statusAt(MINUTE)]).toEqual([503, 503, 200]);
  expect(await queryRows(database.db, sql`select from pg_class where relname like 'probe%'`)).toEqual([]);
});

test.each([
  { step: 2 * HOUR, overAfter: 2 * HOUR },
  { step: 300 * DAY, overAfter: DAY },
])('a clock that steps back is reported until it has caught up, or for a day', async ({ step, overAfter }) => {
  const delaysAt = async (offset: number) => (await healthAt(offset, { config: testConfig({ jobs: [] }) })).delays;
  const report = [`The clock has stepped back, and is ${step / MINUTE} minutes behind where it was.`];
  await keepTime(at(step));
  expect(await delaysAt(0)).toEqual(report);
  await keepTime(at(0));
  expect(await delaysAt(0)).toEqual(report);
  await keepTime(at(overAfter));
  expect(await delaysAt(overAfter)).toEqual([]);
});

test("a private installation's metrics need the read token, and its health does not", async () => {
  const { request } = testApp(at(0, { env: { GCS_CREDENTIALS: '{}', FLAKEHOUND_READ_TOKEN: 'read' } }));
  expect((await request('/healthz')).status).toBe(200);
  expect((await request('/metrics')).status).toBe(401);
  expect((await request('/metrics', { headers: { authorization: 'Bearer read' } })).status).toBe(200);
});

test('without its database, the service says so', async () => {
  const gone = await openPostgres(await database.url());
  await gone.close();
  const response = await testApp(at(0, { db: gone.db })).request('/healthz');
  expect(await response.json()).toMatchObject({ status: 503, detail: expect.stringContaining('database') });
});

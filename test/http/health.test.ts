import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/time.js';
import { openPostgres } from '../../src/node/database.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { keepTime } from '../../src/tasks/tick.js';
import { testApp } from '../support/app.js';
import { testConfig, testContext, useDatabase } from '../support/context.js';
import { prowRun } from '../support/prow-runs.js';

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

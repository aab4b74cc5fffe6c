import { generateKeyPair } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runs } from '../../../src/store/schema/runs.js';
import { testApp } from '../../support/app.js';
import { BUCKET, REPO, testConfig, testContext, useDatabase } from '../../support/context.js';
import { prowRun } from '../../support/prow-runs.js';
import { delivery, pushBody, startTokenIssuer, WEBHOOK_SECRET } from '../../support/webhooks.js';

const database = useDatabase();
const run = prowRun({ pr: 7, failed: ['Queue should drain'] });
const stored = () => database.db.select({ job: runs.job, build: runs.build, state: runs.state }).from(runs);
const pendingRun = { job: run.job, build: run.build, state: 'pending' };

describe('GitHub', () => {
  const app = (parts = {}) =>
    testApp(testContext({ db: database.db, env: { GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET }, ...parts }));
  const deliver = (init) => app().request('/webhooks/github', init);
  const without = (header: string, init) => {
    delete init.headers[header];
    return init;
  };

  test.each([{ form: false }, { form: true }])('a status commits a pending run and queues it (%o)', async (options) => {
    const { request, queue } = app();
    const response = await request('/webhooks/github', delivery('status', { ...run.status, é: '✓ +&' }, options));
    expect(response.status).toBe(202);
    expect(await response.json()).toEqual({ id: '1', ...pendingRun });
    expect(await stored()).toEqual([pendingRun]);
    expect(queue.sent).toEqual([{ work: { kind: 'ingest', runId: 1 }, delayMs: 0 }]);
  });

  test('repeated and reordered events make one run', async () => {
    const states = ['failure', 'pending', 'failure', 'success'];
    await Promise.all(states.map((state) => deliver(delivery('status', { ...run.status, state }))));
    expect(await stored()).toEqual([pendingRun]);
  });

  test('a run is accepted although the queue is down', async () => {
    const { request, queue } = app();
    queue.send = () => Promise.reject(new Error('the queue is down'));
    expect((await request('/webhooks/github', delivery('status', run.status))).status).toBe(202);
    expect(await stored()).toEqual([pendingRun]);
  });

  const signed = delivery('status', run.status);
  const elsewhere = { ...run.status, target_url: run.url.replace(BUCKET, 'other-logs') };
  test.each([
    [401, 'does not match', delivery('status', run.status, { secret: 'another' })],
    [401, 'does not match', { ...signed, body: `${signed.body} ` }],
    [401, 'does not match', { ...signed, headers: { ...signed.headers, 'x-hub-signature-256': 'sha256=zz' } }],
    [401, 'no X-Hub-Signature-256', without('x-hub-signature-256', delivery('status', run.status))],
    [400, 'no X-GitHub-Event', without('x-github-event', delivery('status', run.status))],
    [400, 'not valid JSON', delivery('status', '{"state":')],
    [400, 'not valid JSON', delivery('status', '')],
    [400, 'state', delivery('status', { target_url: run.url })],
    [400, 'issue.number', delivery('issues', { action: 'closed' })],
    [413, '2 MB', delivery('status', { ...run.status, padding: 'x'.repeat(2 ** 21) })],
    [422, 'other-logs is not configured', delivery('status', elsewhere)],
  ])('%i "%s", and nothing is stored', async (status, cause, init) => {
    const response = await deliver(init);
    expect(response.headers.get('content-type')).toBe('application/problem+json');
    expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(cause) });
    expect(await stored()).toEqual([]);
  });

  test('with no secret, the route refuses', async () => {
    const response = await app({ env: {} }).request('/webhooks/github', signed);
    expect(await response.json()).toMatchObject({ status: 401, detail: expect.stringContaining('WEBHOOK_SECRET') });
  });

  test.each([
    ['has not finished', 'status', { ...run.status, state: 'pending' }],
    ['no URL', 'status', { ...run.status, target_url: null }],
    ['previews.example.test', 'status', { ...run.status, target_url: 'https://previews.example.test/7' }],
    ['other/repo is not configured', 'status', { ...run.status, repository: { full_name: 'other/repo' } }],
    ['pull request', 'issue_comment', { issue: { number: 7, pull_request: {} }, repository: { full_name: REPO } }],
    ['other/repo', 'issues', { issue: { number: 7 }, repository: { full_name: 'other/repo' } }],
    ['no use for star', 'star', {}],
  ])('ignored, saying "%s"', async (cause, event, payload) => {
    const response = await deliver(delivery(event, payload));
    expect([response.status, await response.json()]).toEqual([200, { ignored: expect.stringContaining(cause) }]);
    expect(await stored()).toEqual([]);
  });

  test('a ping is answered', async () => {
    expect((await deliver(delivery('ping', { zen: 'Hello' }))).status).toBe(200);
  });

  test('an event of the tracker wakes the repos that file there', async () => {
    const { request, queue } = app({ config: testConfig({ issues: { repo: 'example-org/flakes' } }) });
    const event = { action: 'closed', issue: { number: 3 }, repository: { full_name: 'Example-Org/flakes' } };
    expect((await request('/webhooks/github', delivery('issues', event))).status).toBe(202);
    expect(queue.sent.map(({ work }) => work)).toEqual([{ kind: 'settle', repo: REPO }]);
  });
});

describe('Pub/Sub', () => {
  let issuer;
  beforeAll(async () => {
    issuer = await startTokenIssuer();
  });
  afterAll(() => issuer.close());

  const report = { status: 'failure', url: run.url, gcs_path: `gs://${BUCKET}/${run.path}` };
  const notification = (file: string) =>
    pushBody({}, { eventType: 'OBJECT_FINALIZE', bucketId: BUCKET, objectId: `${run.path}/${file}` });
  const push = async (body: string, token = issuer.token(), env = issuer.env) =>
    testApp(testContext({ db: database.db, env })).request('/webhooks/pubsub', {
      method: 'POST',
      body,
      headers: { authorization: `Bearer ${await token}` },
    });

  test.each([
    ["Prow's report", pushBody(report)],
    ['a bucket notification', notification('finished.json')],
  ])('%s commits a pending run', async (_, body) => {
    expect((await push(body)).status).toBe(202);
    expect(await stored()).toEqual([pendingRun]);
  });

  test.each([
    ['another audience', () => issuer.token({ aud: 'https://other.example.test' })],
    ['another account', () => issuer.token({ email: 'other@example.test' })],
    ['an unverified account', () => issuer.token({ email_verified: false })],
    ['another issuer', () => issuer.token({ iss: 'https://other.example.test' })],
    ['an expired token', () => issuer.token({ exp: 1_000_000 })],
    ['another key', async () => issuer.token({}, (await generateKeyPair('RS256')).privateKey)],
    ['no token', () => ''],
    ['nonsense', () => 'a.b.c'],
  ])('%s gets 401', async (_, token) => {
    expect((await push(pushBody(report), token())).status).toBe(401);
    expect(await stored()).toEqual([]);
  });

  test('with no account configured, the route refuses', async () => {
    const response = await push(pushBody(report), issuer.token(), { ...issuer.env, PUBSUB_EMAIL: undefined });
    expect(await response.json()).toMatchObject({ status: 401, detail: expect.stringContaining('PUBSUB_EMAIL') });
  });

  test.each([
    ['not valid JSON', '{'],
    ['message', '{}'],
    ['2 MB', 'x'.repeat(2 ** 21 + 1)],
    ['other-logs is not configured', pushBody({ ...report, gcs_path: `gs://other-logs/${run.path}` })],
    ['has not finished', pushBody({ ...report, status: 'pending' })],
    ['finished.json', notification('artifacts/step/finished.json')],
  ])('what can never succeed is acknowledged, saying "%s"', async (cause, body) => {
    const response = await push(body);
    expect([response.status, await response.json()]).toEqual([200, { ignored: expect.stringContaining(cause) }]);
    expect(await stored()).toEqual([]);
  });
});

import { generateKeyPairSync } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/time.js';
import { configText, REPO as POLLED_REPO } from '../support/context.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { prowHistory } from '../support/prow-history.js';
import { prowRun } from '../support/prow-runs.js';
import { RUNTIMES, until } from '../support/runtimes.js';
import { delivery, pushBody, startTokenIssuer, WEBHOOK_SECRET } from '../support/webhooks.js';

// PKCS#1, as GitHub hands it out. WebCrypto refuses that form.
const privateKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
  type: 'pkcs1',
  format: 'pem',
});

const FLAKY = { name: 'Gate opens once the quota is back', message: 'Timed out after 30.000s.\nthe gate stayed shut' };
const OWN_BUG = { name: 'Ledger adds up its rows', message: 'Expected\n    <int>: 7\nto equal\n    <int>: 9' };
const REPO = 'example-org/gadget';
const gadgetRun = (run) => prowRun({ repo: REPO, job: `${run.pr ? 'pull' : 'periodic'}-gadget-e2e`, ...run });

describe.each(RUNTIMES)('$runtime', ({ start }) => {
  let gcs, github, issuer, service;

  beforeAll(async () => {
    gcs = await startFakeGcs({ pageSize: 20 });
    github = await startFakeGitHub({ app: { id: '42', privateKey } });
    issuer = await startTokenIssuer();
    // The first repo hears only from events. The second is only polled.
    const repos = [
      { repo: REPO, issues: { mode: 'file' } },
      { repo: POLLED_REPO, jobs: ['pull-widget-*', 'periodic-widget-*'] },
    ];
    service = await start(configText({}, { repos }), {
      ...issuer.env,
      GCS_ENDPOINT: gcs.url,
      GITHUB_API_URL: github.url,
      GITHUB_APP_ID: '42',
      GITHUB_APP_PRIVATE_KEY: privateKey,
      GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET,
      FLAKEHOUND_TOKEN: 'write',
    });
  });

  afterAll(async () => {
    await service?.close();
    await Promise.all([gcs.close(), github.close(), issuer.close()]);
  });

  const request = (path: string, init?: RequestInit) => fetch(`${service.url}${path}`, init);
  const list = async (path: string) => (await (await request(path)).json()).items;
  const stateOf = async ({ job, build }) =>
    (await list(`/v1/runs?job=${job}&limit=200`)).find((run) => run.build === build)?.state;
  const ingested = (run) => until(async () => (await stateOf(run)) === 'ingested');

  async function announce(runs) {
    gcs.put(runs.flatMap((run) => run.objects));
    for (const run of runs) {
      const thrice = [false, true, false].map((form) => delivery('status', run.status, { form }));
      const answers = await Promise.all(thrice.map((init) => request('/webhooks/github', init)));
      expect(answers.map(({ status }) => status)).toEqual([202, 202, 202]);
    }
  }

  test("webhooks lead to one issue for a flake, and to none for a PR's own bug", async () => {
    const at = (hours: number) => Date.now() - DAY + hours * HOUR;
    const logOnly = { 'artifacts/junit.xml': null };
    const failed = [1, 2].map((pr) => gadgetRun({ pr, startedAt: at(pr), failed: [FLAKY], files: logOnly }));
    const retests = [1, 2].map((pr) => gadgetRun({ pr, startedAt: at(pr + 4), passed: [FLAKY.name, OWN_BUG.name] }));
    const ownBug = [7, 8, 9].map((hour) => gadgetRun({ pr: 3, startedAt: at(hour), failed: [OWN_BUG] }));
    const all = [...ownBug, retests[1], ...failed, retests[0]];
    await announce(all);
    for (const run of all) await ingested(run);

    const [issue] = await until(() => github.issues(REPO).length > 0 && github.issues(REPO));
    expect(issue).toMatchObject({ title: `Flaky: ${FLAKY.name}`, labels: ['kind/flake'], author: 'flakehound[bot]' });
    expect(issue.body).toContain('the gate stayed shut');
    for (const { url } of failed) expect(issue.body).toContain(url);

    await announce(all);
    await service.tick();
    expect(github.issues(REPO)).toHaveLength(1);
    expect(await list(`/v1/runs?repo=${REPO}`)).toHaveLength(all.length);
    expect(await list(`/v1/failures?repo=${REPO}`)).toHaveLength(5);
    const flakes = await list(`/v1/flakes?repo=${REPO}`);
    expect(flakes.map(({ verdict }) => verdict).sort()).toEqual(['flaky', 'suspect']);
    expect(await (await request('/')).text()).toContain(FLAKY.name);
  });

  test('Pub/Sub and the API bring runs too, whose files may be gzipped', async () => {
    const [pushed, posted] = [gadgetRun({ passed: [FLAKY.name] }), gadgetRun({ passed: [FLAKY.name] })];
    gcs.put([...pushed.objects, ...posted.objects], { gzip: true });
    const post = (path: string, token: string, body: string) =>
      request(path, {
        method: 'POST',
        body,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      });
    const answers = [
      await post('/webhooks/pubsub', await issuer.token(), pushBody({ status: 'success', url: pushed.url })),
      await post('/v1/runs', 'write', JSON.stringify({ url: posted.url })),
    ];
    expect(answers.map(({ status }) => status)).toEqual([202, 202]);
    await Promise.all([ingested(pushed), ingested(posted)]);
  });

  test.each([503, 'cut'])('a download that ends in %s is tried again', async (fault) => {
    const run = gadgetRun({ pr: 50, failed: [OWN_BUG] });
    let faults = 1;
    gcs.setFaults(({ name }) => name === `${run.path}/artifacts/junit.xml` && faults-- > 0 && fault);
    await announce([run]);
    await ingested(run);
    expect(faults).toBeLessThan(0);
  });

  test('a wrong signature is refused', async () => {
    const run = gadgetRun({ pr: 60 });
    expect((await request('/webhooks/github', delivery('status', run.status, { secret: 'wrong' }))).status).toBe(401);
    expect(await stateOf(run)).toBeUndefined();
  });

  test('with no webhook, a history that grows ends with every run ingested once', async () => {
    const history = [...prowHistory(45, { apart: 5 * MINUTE })];
    const [straggler] = history.splice(20, 1);
    const isLast = ([name]) => /finished|prowjob|build-log|junit/.test(name);
    gcs.put(straggler.objects.filter((object) => !isLast(object)));
    for (const part of [history.slice(0, 15), history.slice(15, 30), history.slice(30)]) {
      gcs.put(part.flatMap((run) => run.objects));
      await service.tick();
    }
    gcs.put(straggler.objects);

    const runs = await until(async () => {
      await service.tick();
      const listed = await list(`/v1/runs?repo=${POLLED_REPO}&limit=200`);
      return listed.filter(({ state }) => state === 'ingested').length >= 45 && listed;
    });
    expect(runs.map(({ build }) => build).sort()).toEqual([straggler, ...history].map(({ build }) => build).sort());
    expect(await (await request('/healthz')).json()).toMatchObject({ status: 'ok', pending: 0, abandoned: 0 });
  });
});

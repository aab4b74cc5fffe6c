import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { githubForge } from '../../src/github/forge.js';
import { answer } from '../../src/http/app.js';
import { DAY } from '../../src/model/time.js';
import { REPO, testConfig } from '../support/context.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { OTHER_SPEC, SPEC, useWorld } from './tracker/world.js';

const UPSTREAM = 'example-org/origin';
const FIX = 'f'.repeat(40);
const FAILURE = { name: SPEC, message: 'Expected\n    <string>: Pending\nto equal\n    <string>: Admitted' };
const pasteOf = (message: string) =>
  `${'Seen again in CI. '.repeat(50)}\n\n\`\`\`\n• [FAILED] [1.0 seconds]\n${SPEC.replace('should', '[It] should')}\n/src/test/e2e/queue_test.go:10\n\n  [FAILED] ${message.replaceAll('\n', '\n  ')}\n  In [It] at: /src/test/e2e/queue_test.go:12 @ 05/01/26 10:00:00.000\n------------------------------\n\`\`\``;

const world = useWorld({ overHttp: true });
const reportUpstream = (fields = {}) => world.github.openIssue(UPSTREAM, { title: `[Flaky test] ${SPEC}`, ...fields });
const get = (path: string) => answer(new Request(`http://localhost${path}`), world.context, { send: async () => {} });
const body = () => world.issues()[0].body;

async function syncDownstream() {
  world.configure({}, { upstream: UPSTREAM });
  await world.flake(FAILURE);
  await world.sync();
}

describe('an upstream that is not watched', () => {
  test('its issue, its state and its fix show here, and nothing is written or referenced there', async () => {
    reportUpstream({ title: `[Flaky test] ${OTHER_SPEC}` });
    reportUpstream();
    await syncDownstream();
    expect(body()).toContain(
      `known upstream, in \`${UPSTREAM}\`: [issue 2](https://redirect.github.com/${UPSTREAM}/issues/2) is open.`,
    );

    world.advance(DAY);
    world.github.closeIssue(UPSTREAM, 2, { commit: FIX, pull: 9 });
    await world.sync();
    expect(body()).toContain(`is fixed by [PR 9](https://redirect.github.com/${UPSTREAM}/pull/9)`);
    expect(body()).not.toMatch(new RegExp(`//github.com/${UPSTREAM}|${UPSTREAM}#`));
    expect(world.github.writes().filter(({ path }) => path.includes(UPSTREAM))).toEqual([]);
    expect((await world.sync()).writes).toBe(0);

    const id = world.flakeOf(1);
    const issue = { number: 2, state: 'closed', closedAs: 'fixed', fix: { commit: FIX, pull: 9 } };
    expect(await (await get(`/v1/flakes/${id}`)).json()).toMatchObject({ upstream: { repo: UPSTREAM, issue } });
    expect(await (await get(`/flakes/${id}`)).text()).toContain('issue #2 is fixed');
    expect(await (await get('/flakes')).text()).toContain('known upstream: fixed');
  });

  test.each([
    { what: 'the same error', message: FAILURE.message, isKnown: true },
    { what: 'another error', message: 'Unexpected error:\n    the webhook denied the request', isKnown: false },
  ])('an issue that was closed long ago counts only with $what', async ({ message, isKnown }) => {
    reportUpstream({ body: pasteOf(message) });
    world.github.closeIssue(UPSTREAM, 1, { commit: FIX });
    world.advance(200 * DAY);
    await syncDownstream();
    expect(body().includes('known upstream')).toBe(isKnown);
  });

  test('a duplicate leads to its original', async () => {
    reportUpstream({ title: 'The queue races with its cache' });
    reportUpstream();
    world.github.closeIssue(UPSTREAM, 2, { reason: 'duplicate', duplicateOf: 1 });
    await syncDownstream();
    expect(body()).toContain('/issues/1) is open');
  });

  test('a fault there holds up nothing here, and the issue catches up', async () => {
    reportUpstream();
    world.github.settings.hiddenRepos = [UPSTREAM];
    await syncDownstream();
    expect(body()).not.toContain('upstream');
    world.github.settings.hiddenRepos = [];
    await world.sync();
    expect(body()).toContain('known upstream');
  });

  test('an App need not be installed there', async () => {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const app = { id: '1', privateKey: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() };
    await world.github.close();
    world.github = await startFakeGitHub({ now: world.now, app });
    world.signIn({ GITHUB_API_URL: world.github.url, GITHUB_APP_ID: app.id, GITHUB_APP_PRIVATE_KEY: app.privateKey });
    world.github.setFaults(({ path }) => (path === `/repos/${UPSTREAM}/installation` ? { status: 404 } : undefined));
    reportUpstream();
    await syncDownstream();
    expect(body()).toContain('known upstream');
  });
});

describe('an upstream that is watched', () => {
  const failUpstream = (...authors: string[]) =>
    world.runs(
      ...authors.map((author, pr) => ({ repo: UPSTREAM, job: 'pull-origin', pr: pr + 1, author, flaked: [FAILURE] })),
    );

  async function draftAfter(authors: string[]) {
    const repos = [{ repo: REPO, upstream: UPSTREAM }, { repo: UPSTREAM }];
    world.context.config = testConfig({}, { repos });
    world.context.forge = githubForge({});
    await failUpstream(...authors);
    await world.flake(FAILURE);
    await world.judge();
    return (await world.plan()).actions[0].body;
  }

  test('knows a failure by its flakes, with no issue and no credentials', async () => {
    expect(await draftAfter(['ada', 'grace'])).toContain('it is flaky there, with no issue');
  });

  test("does not know it by one author's PRs", async () => {
    expect(await draftAfter(['ada', 'ada'])).not.toContain('upstream');
  });
});

test.each([
  ['https://issues.example.org/browse/BUG-1', 'https://issues.example.org/browse/BUG-1'],
  [`${UPSTREAM}#1`, `https://github.com/${UPSTREAM}/issues/1`],
])('a rule that gives a flake to %s files nothing, until it is taken back', async (issue, url) => {
  world.report();
  world.configure({}, { rules: [{ name: '^Widget queue ', issue }] });
  await world.flake();
  await world.sync();
  expect(world.github.writes()).toEqual([]);
  const [id] = await world.flakeIds();
  expect(await (await get(`/v1/flakes/${id}`)).json()).toMatchObject({ externalIssue: url, issue: null });
  expect(await (await get(`/flakes/${id}`)).text()).toContain(`href="${url}"`);

  world.configure();
  await world.sync();
  expect(world.comments(1)).toHaveLength(1);
});

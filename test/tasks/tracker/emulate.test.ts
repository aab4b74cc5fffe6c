import { generateKeyPairSync } from 'node:crypto';
import { createEmulator } from 'emulate';
import { expect, onTestFinished, test } from 'vitest';
import { checkGitHub } from '../../../src/github/check.js';
import { REPO } from '../../support/context.js';
import { OTHER_SPEC, SPEC, useWorld } from './world.js';

const world = useWorld();

const [owner, name] = REPO.split('/');
const privateKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
  type: 'pkcs1',
  format: 'pem',
});
const seed = {
  tokens: { 'bot-token': { login: 'flakehound-bot' }, 'maintainer-token': { login: 'maintainer' } },
  github: {
    users: [{ login: 'flakehound-bot' }, { login: 'maintainer' }],
    orgs: [{ login: owner }],
    repos: [{ owner, name, auto_init: true }],
    apps: [
      {
        ...{ app_id: 7, slug: 'flakehound', name: 'Flakehound', private_key: privateKey },
        permissions: { issues: 'write', pull_requests: 'read', contents: 'read' },
        installations: [{ installation_id: 1, account: owner }],
      },
    ],
  },
};

test.each([
  ['a token', { GITHUB_TOKEN: 'bot-token' }, 'flakehound-bot'],
  ['an App', { GITHUB_APP_ID: '7', GITHUB_APP_PRIVATE_KEY: String(privateKey) }, 'flakehound[bot]'],
])('with %s, issues on an independent emulator are opened, adopted, updated and reopened', async (_, env, login) => {
  const emulator = await createEmulator({ service: 'github', hostname: '127.0.0.1', port: 0, seed });
  onTestFinished(() => emulator.close());
  const url = `http://127.0.0.1:${new URL(emulator.url).port}`;
  async function asMaintainer(method: string, path: string, body?: object) {
    const headers = { authorization: 'Bearer maintainer-token' };
    return (await fetch(`${url}/repos/${REPO}${path}`, { method, headers, body: JSON.stringify(body) })).json();
  }
  world.advance(Date.now() - world.now());
  world.signIn({ ...env, GITHUB_API_URL: url });
  const [signIn] = await checkGitHub(world.context.env, world.context.config.repos[0]);
  expect(signIn).toMatchObject({ status: 'ok', what: `signed in to GitHub as ${login}` });

  await asMaintainer('POST', '/issues', { title: `[Flaky test] ${OTHER_SPEC}` });
  await world.flake(SPEC);
  await world.flake(OTHER_SPEC);
  expect(await world.sync()).toEqual({ writes: 2, retryAt: null, error: null });
  expect(await asMaintainer('GET', '/issues')).toMatchObject([
    { number: 2, title: expect.stringContaining(SPEC), user: { login }, labels: [{ name: 'kind/flake' }], comments: 0 },
    { number: 1, comments: 1 },
  ]);
  expect((await world.sync()).writes).toBe(0);

  const [again] = await world.flake(OTHER_SPEC, 1);
  await asMaintainer('PATCH', '/issues/2', { state: 'closed' });
  const [, recurrence] = await world.flake(SPEC);
  expect(await world.sync()).toEqual({ writes: 4, retryAt: null, error: null });
  expect(await asMaintainer('GET', '/issues/1/comments')).toMatchObject([
    { body: expect.stringContaining(again.build) },
  ]);
  expect(await asMaintainer('GET', '/issues/2')).toMatchObject({
    state: 'open',
    body: expect.stringContaining(recurrence.build),
    comments: 1,
  });
});

import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkGitHub } from '../../src/github/check.js';
import { githubForge } from '../../src/github/forge.js';
import { nextPageIn } from '../../src/github/transport.js';
import { REPO, testConfig } from '../support/context.js';
import { type FakeGitHub, startFakeGitHub } from '../support/fake-github.js';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const pem = (type: 'pkcs1' | 'pkcs8') => privateKey.export({ type, format: 'pem' }).toString();
const ISSUE = { repo: REPO, number: 1 };

let fake: FakeGitHub;
beforeEach(async () => {
  fake = await startFakeGitHub({ app: { id: '7', privateKey: pem('pkcs8') } });
  fake.openIssue(REPO, {});
});
afterEach(() => fake.close());

const asApp = (key = pem('pkcs1')) => ({ GITHUB_API_URL: fake.url, GITHUB_APP_ID: '7', GITHUB_APP_PRIVATE_KEY: key });
const client = (env: object = fake.env) => githubForge(env).tracker(REPO);

describe('the client', () => {
  test.each([
    ['PKCS#1', pem('pkcs1')],
    ['PKCS#8', pem('pkcs8')],
    ['one line', pem('pkcs1').replaceAll('\n', '\\n')],
    ['CRLF', pem('pkcs1').replaceAll('\n', '\r\n')],
  ])('an App signs in with its key as %s, once for many passes', async (_, key) => {
    const comment = await client(asApp(key)).comment(ISSUE, 'Hello');
    expect(comment.author).toBe(await client(asApp(key)).login());
    expect(fake.requests.filter(({ path }) => path.endsWith('/access_tokens'))).toHaveLength(1);
  });

  test("an installation's token, which is no user's, is taken for no account in particular", async () => {
    fake.setFaults(() => ({ status: 403, message: 'Resource not accessible by integration' }));
    expect(await client().login()).toBeNull();
  });

  test.each(['RATE_LIMITED', 'RATE_LIMIT'])("GraphQL's %s, in a 200, is a rate limit until the reset", async (type) => {
    const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '600' };
    fake.setFaults(() => ({ status: 200, headers, body: { errors: [{ type, message: 'API rate limit exceeded' }] } }));
    const closer = githubForge(fake.env, () => 0)
      .tracker(REPO)
      .closer(ISSUE);
    await expect(closer).rejects.toMatchObject({ trouble: 'rate-limit', waitMs: 600_000 });
  });

  test.each([
    ['never answers', () => {}],
    [
      'starts an answer and never ends it',
      (response) => response.writeHead(200, { 'content-type': 'application/json' }).write('{'),
    ],
  ])('a server that %s is given up at the deadline, also while an App signs in', async (_, answer) => {
    const server = createServer((_request, response) => void answer(response)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    const deadline = vi.spyOn(AbortSignal, 'timeout').mockImplementation(() => timeout(50));
    onTestFinished(() => {
      deadline.mockRestore();
      server.close().closeAllConnections();
    });
    const GITHUB_API_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    for (const env of [fake.env, asApp()]) {
      await expect(client({ ...env, GITHUB_API_URL }).read(ISSUE)).rejects.toMatchObject({ trouble: 'unavailable' });
    }
    expect(deadline).toHaveBeenCalledWith(15_000);
  });

  test('an App that is not installed is an error, not a missing issue', async () => {
    fake.settings.hiddenRepos.push(REPO);
    await expect(client(asApp()).read(ISSUE)).rejects.toThrow(`not installed on ${REPO}`);
  });

  test('a write that is redirected with 301 is still a write', async () => {
    const location = `${fake.url}/repos/${REPO}/issues/1/comments`;
    fake.setFaults(({ path }) => (path.includes('old-name') ? { status: 301, headers: { location } } : undefined));
    await client().comment({ repo: 'example-org/old-name', number: 1 }, 'Hello');
    expect(fake.issue(REPO, 1).comments).toMatchObject([{ body: 'Hello' }]);
  });

  test('neither a redirect nor a next page takes the token to another server', async () => {
    const other = await startFakeGitHub();
    const location = `${other.url}/repos/${REPO}/issues/1`;
    fake.setFaults(() => ({ status: 307, headers: { location } }));
    await expect(client().read(ISSUE)).rejects.toThrow('another host');
    expect(other.requests).toEqual([]);
    expect(nextPageIn(`<${other.url}/api/v3/issues?page=2>; rel="next"`, `${fake.url}/api/v3`)).toBe('/issues?page=2');
    await other.close();
  });

  test('lists are read to their end', async () => {
    for (let each = 0; each < 250; each++) fake.comment(REPO, 1, `Comment ${each}`);
    expect(await client().comments(ISSUE)).toHaveLength(250);
  });

  test('a read is tried twice, a write once, and an answer of the wrong shape is a failure', async () => {
    fake.setFaults(() => ({ status: 200 }));
    await expect(client().read(ISSUE)).rejects.toMatchObject({ trouble: 'unavailable' });
    await expect(client().comment(ISSUE, 'Hello')).rejects.toMatchObject({ trouble: 'unavailable' });
    expect(fake.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'POST']);
  });
});

describe('checkGitHub', () => {
  async function faults(env: object, issues = {}, wanted = 'failed') {
    const checks = await checkGitHub(env, testConfig({ issues: { mode: 'file', ...issues } }).repos[0]);
    expect(fake.writes()).toEqual([]);
    return checks.filter(({ status, mend }) => status === wanted && mend).map(({ what }) => what);
  }

  test('passes a token and an App that have what it takes, and draft mode with neither', async () => {
    expect(await faults(fake.env)).toEqual([]);
    expect(await faults(asApp(), { pr_comments: true })).toEqual([]);
    expect(await faults({}, { mode: 'draft' })).toEqual([]);
  });

  test("does not vouch for a token's right to write, unless its scopes are told", async () => {
    expect(await faults(fake.env, {}, 'note')).toEqual([expect.stringMatching(/may write issues .* is unknown/)]);
    expect(await faults(fake.env, { mode: 'draft' }, 'note')).toEqual([]);
    fake.settings.scopes = 'gist, public_repo';
    expect([await faults(fake.env), await faults(fake.env, {}, 'note')]).toEqual([[], []]);
    fake.settings.scopes = '';
    expect(await faults(fake.env)).toEqual([expect.stringContaining('lacks the scope public_repo')]);
  });

  test('notices markers by another account, and a repository that was renamed', async () => {
    fake.openIssue(REPO, { author: 'old-bot', body: '<!-- flakehound:flake=abc -->' });
    expect(await faults(asApp(), {}, 'note')).toEqual([expect.stringContaining('old-bot')]);
    expect(await faults(asApp(), { former_accounts: ['old-bot'] }, 'note')).toEqual([]);
    fake.settings.renamedTo = 'example-org/gizmo';
    expect(await faults(asApp())).toEqual([expect.stringContaining('moved to example-org/gizmo')]);
  });

  test('names each missing permission and label', async () => {
    fake.settings.permissions = { issues: 'read', pull_requests: 'read' };
    expect(await faults(asApp(), { pr_comments: true, labels: ['type/flake'] })).toEqual(
      ['contents=read', 'type/flake', 'issues=write', 'pull_requests=write'].map((name) =>
        expect.stringContaining(name),
      ),
    );
  });

  test.each([
    ['no credentials', () => ({}), 'no GitHub credentials'],
    ['a wrong token', () => ({ ...fake.env, GITHUB_TOKEN: 'wrong' }), 'Bad credentials'],
    ['half an App', () => ({ ...fake.env, GITHUB_APP_ID: '7' }), 'GITHUB_APP_PRIVATE_KEY'],
    ['a key that is none', () => asApp('secret-file.pem'), 'not a private key'],
  ])('explains %s', async (_, env, text) => {
    expect(await faults(env())).toEqual([expect.stringContaining(text)]);
  });
});

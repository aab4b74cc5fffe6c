import { generateKeyPairSync } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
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

  test("the token of an Actions job, which is no user's, is github-actions[bot]", async () => {
    fake.setFaults(() => ({ status: 403, message: 'Resource not accessible by integration' }));
    expect(await client().login()).toBe('github-actions[bot]');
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
  async function faults(env: object, issues = {}) {
    const checks = await checkGitHub(env, testConfig({ issues: { mode: 'file', ...issues } }).repos[0]);
    expect(fake.writes()).toEqual([]);
    return checks.filter(({ ok, mend }) => !ok && mend).map(({ what }) => what);
  }

  test('passes a token and an App that have what it takes, and draft mode with neither', async () => {
    expect(await faults(fake.env)).toEqual([]);
    expect(await faults(asApp(), { pr_comments: true })).toEqual([]);
    expect(await faults({}, { mode: 'draft' })).toEqual([]);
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

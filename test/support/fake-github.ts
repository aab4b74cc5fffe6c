import { createPublicKey } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type HttpBindings, serve } from '@hono/node-server';
import { Hono } from 'hono';
import { jwtVerify } from 'jose';
import { defaultSettings } from '../../src/demo/memory-forge.js';
import { memoryRepos } from '../../src/demo/memory-repos.js';
import { answerCloserQuery, type RouteEnv, refuse, repoRoutes, type Settings } from './fake-github-routes.js';

export type FakeRequest = { method: string; path: string; isWrite: boolean };

/** `cut` drops the connection. With `after`, the request takes effect all the same. */
export type Fault = {
  status: number | 'cut';
  after?: boolean;
  message?: string;
  body?: object;
  headers?: Record<string, string>;
};

type Options = Partial<Settings> & { now?: () => number; app?: { id: string; privateKey: string } };

const TOKEN = 'fake-github-token';
const INSTALLATION_TOKEN = 'fake-installation-token';
const APP_SLUG = 'flakehound';

/** A stateful GitHub on loopback. Give the service its `env`, and act as people through the other methods. */
export async function startFakeGitHub({ now = Date.now, app: githubApp, ...overrides }: Options = {}) {
  const state = memoryRepos(now);
  const settings: Settings = {
    ...defaultSettings(),
    permissions: { issues: 'write', pull_requests: 'write', contents: 'read' },
    labels: ['kind/flake', 'kind/failing-test'],
    graphql: true,
    ...overrides,
  };
  const requests: FakeRequest[] = [];
  let faultFor: (request: FakeRequest) => Fault | undefined | Promise<Fault | undefined> = () => undefined;

  const app = new Hono<RouteEnv & { Bindings: HttpBindings }>();
  app.use(async (c, next) => {
    const { method, path } = c.req;
    const request = { method, path, isWrite: method !== 'GET' && path.startsWith('/repos/') };
    requests.push(request);
    const fault = await faultFor(request);
    if (!fault || fault.after) await next();
    if (!fault) return;
    if (fault.status === 'cut') c.env.incoming.socket.destroy();
    const status = fault.status === 'cut' ? 500 : fault.status;
    c.res = Response.json(fault.body ?? { message: fault.message ?? 'Injected fault' }, {
      status,
      headers: fault.headers,
    });
  });

  const tokenOf = (header = '') => header.replace(/^(bearer|token) /i, '');
  async function requireApp(header?: string) {
    if (!githubApp) refuse(401, 'A JSON web token could not be decoded');
    const verified = await jwtVerify(tokenOf(header), createPublicKey(githubApp.privateKey)).catch(() => null);
    if (String(verified?.payload.iss) !== githubApp.id) refuse(401, 'A JSON web token could not be decoded');
  }
  app.get('/app', async (c) => {
    await requireApp(c.req.header('authorization'));
    return c.json({ slug: APP_SLUG });
  });
  app.get('/repos/:owner/:repo/installation', async (c) => {
    await requireApp(c.req.header('authorization'));
    const isHidden = settings.hiddenRepos.includes(`${c.req.param('owner')}/${c.req.param('repo')}`);
    return isHidden ? refuse(404, 'Not Found') : c.json({ id: 1 });
  });
  app.post('/app/installations/1/access_tokens', async (c) => {
    await requireApp(c.req.header('authorization'));
    const expiry = new Date(Date.now() + 3_600_000).toISOString();
    return c.json({ token: INSTALLATION_TOKEN, expires_at: expiry, permissions: settings.permissions }, 201);
  });

  app.use((c, next) => {
    const token = tokenOf(c.req.header('authorization'));
    if (token !== TOKEN && token !== INSTALLATION_TOKEN) refuse(401, 'Bad credentials');
    if (!c.req.header('user-agent')) refuse(403, 'Please make sure your request has a User-Agent header');
    if (token === TOKEN && settings.scopes !== undefined) c.header('x-oauth-scopes', settings.scopes);
    c.set('actor', token === TOKEN ? settings.login : `${APP_SLUG}[bot]`);
    return next();
  });
  app.get('/user', (c) =>
    c.get('actor').endsWith('[bot]')
      ? refuse(403, 'Resource not accessible by integration')
      : c.json({ login: c.get('actor') }),
  );
  app.post('/graphql', async (c) =>
    settings.graphql ? c.json(answerCloserQuery(state, (await c.req.json()).variables)) : refuse(404, 'Not Found'),
  );
  app.route('/', repoRoutes(state, settings));

  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false }) as Server;
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    ...state,
    url,
    env: { GITHUB_API_URL: url, GITHUB_TOKEN: TOKEN },
    settings,
    requests,
    writes: () => requests.filter(({ isWrite }) => isWrite),
    /** Asked before each request, which waits for the answer. */
    setFaults(faults: typeof faultFor = () => undefined) {
      faultFor = faults;
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export type FakeGitHub = Awaited<ReturnType<typeof startFakeGitHub>>;

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { commit, createActionsState, type FakeJob, type FakeRun } from './fake-actions-state.js';

type Settings = {
  permissions: string[];
  isPrivate: boolean;
  /** Each collaborator's permission. Null if the credentials may not ask. */
  collaborators: Record<string, string> | null;
  /** As an App has. ETags die with the token. */
  hasHourlyTokens: boolean;
  /** Requests in each window: 5,000 for a token, and 1,000 for a workflow's own. */
  rateLimit: number;
  windowMs: number;
  honoursRanges: boolean;
  /** Stands in for a signed URL's minute. */
  usesOfSignedUrl: number;
  /** Whether a list with no filter stops at 1,000 too. */
  capsEveryList: boolean;
  /** Runs that filtered lists do not show yet. */
  isIndexed: (run: FakeRun) => boolean;
};

type Options = Partial<Settings> & {
  repo: string;
  now?: () => number;
  /** A fake GitHub, which gets every request that is not about Actions. */
  github?: { url: string };
};

const FILTERS = ['created', 'status', 'event', 'branch', 'head_sha', 'actor', 'check_suite_id'];
/** GitHub gives up on a page with more jobs. */
const MOST_JOBS_A_PAGE = 60;
const LONGEST_JOB_NAME = 100;
const iso = (at: number) => new Date(at).toISOString().replace(/\.\d+/, '');

function refuse(status: number, message: string, headers = {}): never {
  throw new HTTPException(status as 400, { res: Response.json({ message }, { status, headers }) });
}

async function listen(app: Hono) {
  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false }) as Server;
  await once(server, 'listening');
  const close = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

function pageOf<Item>(c: Context, items: Item[]) {
  const size = Math.min(Number(c.req.query('per_page') ?? 30), 100);
  const page = Number(c.req.query('page') ?? 1);
  const next = new URL(c.req.url);
  next.searchParams.set('page', String(page + 1));
  if (items.length > page * size) c.header('link', `<${next}>; rel="next"`);
  return items.slice((page - 1) * size, page * size);
}

const conclusionOf = ({ jobs, attempt }: FakeRun) =>
  jobs.some((job) => job.attempt === attempt && job.conclusion === 'failure') ? 'failure' : 'success';

function showJob(run: FakeRun, job: FakeJob) {
  const isRunning = run.running && job.attempt === run.attempt;
  const step = (name: string, conclusion: string | undefined, from: number, to: number) => ({
    ...{ name, conclusion, status: 'completed' },
    ...{ started_at: iso(from), completed_at: iso(to) },
  });
  const testsEnd = job.completedAt - 10_000;
  return {
    ...{ id: job.id, run_id: run.id, run_attempt: job.attempt, name: job.name.slice(0, LONGEST_JOB_NAME) },
    status: isRunning ? 'in_progress' : 'completed',
    conclusion: isRunning ? null : job.conclusion,
    created_at: iso(job.createdAt),
    started_at: iso(job.startedAt),
    completed_at: isRunning ? null : iso(job.completedAt),
    steps:
      job.losesRunner && !job.steps
        ? [{ name: 'Run make e2e', status: 'in_progress', conclusion: null }]
        : [
            ...(job.steps ?? [job.conclusion]).map((conclusion) =>
              step('Run make e2e', conclusion, job.startedAt, testsEnd),
            ),
            ...(job.artifacts ? [step('Run actions/upload-artifact@v5', 'success', testsEnd, testsEnd + 4000)] : []),
          ],
  };
}

/** GitHub Actions for one repository, on loopback, with its storage at another origin. */
export async function startFakeActions({ repo, now = Date.now, github, ...overrides }: Options) {
  const state = createActionsState(repo);
  const settings: Settings = {
    permissions: ['actions', 'checks', 'pull_requests'],
    isPrivate: false,
    collaborators: {},
    hasHourlyTokens: false,
    rateLimit: 50_000,
    windowMs: 3_600_000,
    honoursRanges: true,
    usesOfSignedUrl: Number.POSITIVE_INFINITY,
    capsEveryList: false,
    isIndexed: () => true,
    ...overrides,
  };
  const seen = { requests: [] as string[], charged: 0, overLimit: 0, leakedTokens: 0, bytesServed: 0 };

  const signed: { body: Uint8Array; type: string; uses: number }[] = [];
  const storage = await listen(
    new Hono().get('/blobs/:index', (c) => {
      if (c.req.header('authorization')) seen.leakedTokens++;
      const blob = signed[Number(c.req.param('index'))];
      if (!blob || c.req.header('authorization') || ++blob.uses > settings.usesOfSignedUrl) return c.text('', 403);
      const [, from, to] = (settings.honoursRanges && /^bytes=(\d+)-(\d+)$/.exec(c.req.header('range') ?? '')) || [];
      const body = from ? blob.body.subarray(Number(from), Number(to) + 1) : blob.body;
      seen.bytesServed += body.length;
      const range = from && { 'content-range': `bytes ${from}-${Number(from) + body.length - 1}/${blob.body.length}` };
      return new Response(body, { status: from ? 206 : 200, headers: { 'content-type': blob.type, ...range } });
    }),
  );
  const redirectTo = (c: Context, body: Uint8Array, type: string) =>
    c.redirect(`${storage.url}/blobs/${signed.push({ body, type, uses: 0 }) - 1}?sig=secret`, 302);

  const showRun = (run: FakeRun) => ({
    ...{ id: run.id, name: 'Tests', path: `.github/workflows/${run.workflow}`, event: run.event },
    status: run.running ? 'in_progress' : 'completed',
    conclusion: run.running ? null : conclusionOf(run),
    repository: { full_name: repo, private: settings.isPrivate },
    run_attempt: run.attempt,
    head_sha: run.pull?.sha ?? run.sha ?? commit(run.id),
    head_branch: run.pull?.branch ?? run.branch ?? 'main',
    head_repository: { full_name: run.pull ? `${run.pull.owner}/${repo.split('/')[1]}` : repo },
    actor: { login: run.pull?.author ?? run.pull?.owner ?? 'maintainer' },
    pull_requests: [],
    created_at: iso(run.at),
    run_started_at: iso(run.startedAt),
  });
  const showPull = ({ number, owner, author = owner, sha, base = 'main', ...pull }: (typeof state.pulls)[number]) => ({
    ...{ number, user: { login: author }, author_association: pull.association ?? 'CONTRIBUTOR' },
    head: { sha, repo: { full_name: `${owner}/${repo.split('/')[1]}` } },
    base: { ref: base },
    ...{ created_at: iso(pull.createdAt), closed_at: pull.closedAt ? iso(pull.closedAt) : null },
  });
  const need = (c: Context, permission: string) => {
    const isGrantable = permission !== 'checks' || !c.req.header('authorization')?.includes('github_pat_');
    if (isGrantable && settings.permissions.includes(permission)) return;
    refuse(403, 'Resource not accessible by integration', { 'x-accepted-github-permissions': `${permission}=read` });
  };
  const byId = <Item extends { id: number }>(c: Context, items: Item[]) =>
    items.find(({ id }) => id === Number(c.req.param('id'))) ?? refuse(404, 'Not Found');
  const jobAt = (c: Context) =>
    byId(
      c,
      state.runs.flatMap(({ jobs }) => jobs),
    );

  const window = { resetAt: 0, used: 0 };
  const app = new Hono();
  app.use(async (c, next) => {
    seen.requests.push(c.req.url.slice(c.req.url.indexOf('/', 8)).replace(`/repos/${repo}/`, ''));
    if (!c.req.header('authorization')) refuse(401, 'Requires authentication');
    if (now() >= window.resetAt) Object.assign(window, { used: 0, resetAt: now() + settings.windowMs });
    const headers = {
      'x-ratelimit-limit': String(settings.rateLimit),
      'x-ratelimit-remaining': String(Math.max(settings.rateLimit - ++window.used, 0)),
      'x-ratelimit-reset': String(Math.floor(window.resetAt / 1000)),
    };
    if (window.used > settings.rateLimit) {
      seen.overLimit++;
      refuse(403, 'API rate limit exceeded', headers);
    }
    await next();
    if (c.res.status === 304) window.used--;
    else seen.charged++;
    for (const [name, value] of Object.entries(headers)) c.header(name, value);
  });

  const routes = app.basePath(`/repos/${repo}`);
  routes.use('/actions/*', async (c, next) => {
    need(c, 'actions');
    await next();
    if (c.res.status !== 200) return;
    const token = `${c.req.header('authorization')} ${settings.hasHourlyTokens && Math.floor(now() / 3_600_000)}`;
    const etag = `"${createHash('sha1')
      .update(token)
      .update(await c.res.clone().text())
      .digest('hex')}"`;
    if (c.req.header('if-none-match') === etag) c.res = new Response(null, { status: 304 });
    c.header('etag', etag);
  });
  routes.get('/actions/workflows', (c) => {
    const files = [...new Set(state.runs.map(({ workflow }) => workflow))];
    const workflows = pageOf(c, files).map((file) => ({ path: `.github/workflows/${file}`, state: 'active' }));
    return c.json({ total_count: files.length, workflows });
  });
  routes.get('/actions/workflows/:file/runs', (c) => {
    let runs = state.runs.filter(({ workflow }) => workflow === c.req.param('file')).sort((a, b) => b.at - a.at);
    if (runs.length === 0) refuse(404, 'Not Found');
    const isFiltered = FILTERS.some((name) => c.req.query(name));
    const latest = Date.parse(c.req.query('created')?.replace('<=', '') ?? '9999');
    if (isFiltered) runs = runs.filter((run) => settings.isIndexed(run) && run.at <= latest);
    const listed = isFiltered || settings.capsEveryList ? runs.slice(0, 1000) : runs;
    return c.json({ total_count: runs.length, workflow_runs: pageOf(c, listed).map(showRun) });
  });
  routes.get('/actions/runs/:id', (c) => c.json(showRun(byId(c, state.runs))));
  routes.get('/actions/runs/:id/jobs', (c) => {
    const run = byId(c, state.runs);
    const jobs = run.jobs.filter(({ attempt }) => attempt === run.attempt || c.req.query('filter') === 'all');
    const page = pageOf(c, jobs);
    if (run.hidesJobs || page.length > MOST_JOBS_A_PAGE) refuse(502, 'Server Error');
    return c.json({ total_count: jobs.length, jobs: page.map((job) => showJob(run, job)) });
  });
  routes.get('/actions/runs/:id/artifacts', (c) => {
    const { artifacts: all } = byId(c, state.runs);
    const artifacts = pageOf(c, all).map(({ id, name, body, size = body.length, expired = false, createdAt }) => ({
      ...{ id, name, expired },
      ...{ size_in_bytes: size, created_at: iso(createdAt) },
    }));
    return c.json({ total_count: all.length, artifacts });
  });
  routes.get('/actions/jobs/:id/logs', (c) => {
    const { log, text } = jobAt(c);
    if (log) refuse(log === 'expired' ? 410 : 404, log === 'expired' ? 'Gone' : 'Not Found');
    return redirectTo(c, Buffer.from(text), 'text/plain');
  });
  routes.get('/actions/artifacts/:id/zip', (c) => {
    const artifacts = state.runs.flatMap((run) => run.artifacts);
    const { body, type = 'application/zip', expired } = byId(c, artifacts);
    return expired ? refuse(410, 'Artifact has expired') : redirectTo(c, body, type);
  });
  routes.get('/check-runs/:id/annotations', (c) => {
    need(c, 'checks');
    return c.json((jobAt(c).annotations ?? []).map((message) => ({ annotation_level: 'failure', message })));
  });
  routes.get('/pulls', (c, next) => {
    const { head, state: wanted } = c.req.query();
    if (!head) return next();
    need(c, 'pull_requests');
    const pulls = state.pulls.filter(
      ({ owner, branch, closedAt }) => head === `${owner}:${branch}` && (wanted === 'all' || !closedAt),
    );
    return c.json(pageOf(c, pulls.toReversed()).map(showPull));
  });
  routes.get('/pulls/:number', (c, next) => {
    const pull = state.pulls.find(({ number }) => number === Number(c.req.param('number')));
    return pull ? (need(c, 'pull_requests') ?? c.json(showPull(pull))) : next();
  });
  routes.get('/collaborators/:login/permission', (c) => {
    if (!settings.collaborators) refuse(403, 'Must have push access to view collaborator permission.');
    return c.json({ permission: settings.collaborators[c.req.param('login')] ?? 'read' });
  });
  routes.all('/actions/*', () => refuse(404, 'Not Found'));
  if (!github) routes.get('/', (c) => c.json({ default_branch: 'main' }));
  app.all('*', async (c) => {
    if (!github) refuse(404, 'Not Found');
    const { pathname, search } = new URL(c.req.url);
    const { method, headers } = c.req.raw;
    const body = method === 'GET' ? undefined : await c.req.arrayBuffer();
    const answer = await fetch(github.url + pathname + search, { method, headers, body, redirect: 'manual' });
    return new Response(answer.body, answer);
  });

  const api = await listen(app);
  return {
    ...state,
    url: api.url,
    env: { GITHUB_API_URL: api.url, GITHUB_TOKEN: 'fake-github-token' },
    settings,
    seen,
    /** The payload of a `workflow_run` webhook. */
    eventOf: (run: FakeRun, action = 'completed') => ({
      action,
      workflow_run: showRun(run),
      repository: { full_name: repo },
    }),
    close: async () => void (await Promise.all([api.close(), storage.close()])),
  };
}

export type FakeActions = Awaited<ReturnType<typeof startFakeActions>>;

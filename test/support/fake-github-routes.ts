import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ForgeSettings } from '../../src/demo/memory-forge.js';
import type { MemoryComment, MemoryIssue, MemoryRepos } from '../../src/demo/memory-repos.js';

/** What a test may change while the server runs. */
export type Settings = ForgeSettings & {
  permissions: Record<string, 'read' | 'write' | undefined>;
  labels: string[];
  graphql: boolean;
  /** Only a classic token has them. */
  scopes?: string;
  renamedTo?: string;
};

export type RouteEnv = { Variables: { actor: string } };
type Call = Context<RouteEnv>;

export function refuse(status: number, message: string, headers = {}): never {
  throw new HTTPException(status as 400, { res: Response.json({ message }, { status, headers }) });
}

const iso = (time: number | null) => (time === null ? null : new Date(time).toISOString().replace('.000', ''));
const repoOf = (c: Call) => `${c.req.param('owner')}/${c.req.param('repo')}`;
const originOf = (c: Call) => new URL(c.req.url).origin;

export function repoRoutes(state: MemoryRepos, settings: Settings) {
  const canPush = (c: Call) => settings.push || c.get('actor').endsWith('[bot]');

  function need(permission: string, level: 'read' | 'write') {
    if (settings.permissions[permission] === 'write' || settings.permissions[permission] === level) return;
    refuse(403, 'Resource not accessible by integration', {
      'x-accepted-github-permissions': `${permission}=${level}`,
    });
  }

  function paged<Item>(c: Call, items: Item[], show: (item: Item) => object) {
    const size = Math.min(Number(c.req.query('per_page') ?? 30), settings.pageSize);
    const page = Number(c.req.query('page') ?? 1);
    const next = new URL(c.req.url);
    next.searchParams.set('page', String(page + 1));
    if (items.length > page * size) c.header('link', `<${next}>; rel="next"`);
    return c.json(items.slice((page - 1) * size, page * size).map(show));
  }

  const showListed = (c: Call, issue: MemoryIssue) => ({
    number: issue.number,
    repository_url: `${originOf(c)}/repos/${repoOf(c)}`,
    title: issue.title,
    body: issue.body || null,
    user: { login: issue.author },
    state: issue.state,
    state_reason: issue.stateReason,
    labels: issue.labels.map((name) => ({ name })),
    assignees: issue.assignees.map((login) => ({ login })),
    locked: issue.locked,
    comments: issue.comments.length,
    created_at: iso(issue.createdAt),
    updated_at: iso(issue.updatedAt),
    closed_at: iso(issue.closedAt),
    ...(issue.pull && { pull_request: {} }),
  });
  const show = (c: Call, issue: MemoryIssue) => ({
    ...showListed(c, issue),
    closed_by: issue.closing && { login: issue.closing.by },
  });
  const showComment = ({ id, author, body, createdAt }: MemoryComment) => ({
    id,
    body,
    user: { login: author },
    author_association: settings.collaborators.includes(author) ? 'MEMBER' : 'NONE',
    created_at: iso(createdAt),
  });
  const showPull = ({ number, title, body, state, pull, closedAt, updatedAt }: MemoryIssue) => ({
    ...{ number, title, body, state },
    head: { ref: `pull-${number}`, sha: pull?.head },
    base: { ref: pull?.base },
    merged_at: pull?.mergedAs ? iso(closedAt ?? updatedAt) : null,
    merge_commit_sha: pull?.mergedAs ?? null,
    updated_at: iso(updatedAt),
  });

  function find(c: Call) {
    const issue = state.numbered(repoOf(c))[Number(c.req.param('number')) - 1] ?? refuse(404, 'Not Found');
    if (issue.deleted) refuse(410, 'This issue was deleted');
    if (!issue.movedTo) return issue;
    const { repo, number } = issue.movedTo;
    if (settings.hiddenRepos.includes(repo)) refuse(404, 'Not Found');
    const location = c.req.url.replace(/\/repos\/.*?\/issues\/\d+/, `/repos/${repo}/issues/${number}`);
    return refuse(c.req.method === 'GET' ? 301 : 307, 'Moved Permanently', { location });
  }

  async function written(c: Call, permission = 'issues') {
    need(permission, 'write');
    const { labels, ...fields } = await c.req.json();
    if (fields.title?.length > 256 || fields.body?.length > 65_536) refuse(422, 'Validation Failed');
    return { ...fields, ...(labels && canPush(c) && { labels }) };
  }

  const routes = new Hono<RouteEnv>().basePath('/repos/:owner/:repo');
  routes.use('*', (c, next) => (settings.hiddenRepos.includes(repoOf(c)) ? refuse(404, 'Not Found') : next()));
  routes.get('/', (c) =>
    c.json({
      full_name: settings.renamedTo ?? repoOf(c),
      default_branch: 'main',
      has_issues: true,
      private: false,
      permissions: { push: settings.push },
    }),
  );
  routes.get('/labels', (c) => paged(c, settings.labels, (name) => ({ name })));

  routes.get('/issues', (c) => {
    need('issues', 'read');
    const { state: wanted = 'open', since = '1970', direction } = c.req.query();
    const issues = state
      .numbered(repoOf(c))
      .filter((issue) => !issue.deleted && !issue.movedTo && settings.isListed(issue))
      .filter((issue) => ['all', issue.state].includes(wanted) && issue.updatedAt >= Date.parse(since));
    return paged(c, direction === 'asc' ? issues : issues.toReversed(), (issue) => showListed(c, issue));
  });
  routes.post('/issues', async (c) => {
    return c.json(show(c, state.openIssue(repoOf(c), { ...(await written(c)), author: c.get('actor') })), 201);
  });
  routes.patch('/issues/comments/:id', async (c) => {
    const id = Number(c.req.param('id'));
    const issue = state.numbered(repoOf(c)).find(({ comments }) => comments.some((comment) => comment.id === id));
    if (!issue) refuse(404, 'Not Found');
    const { body } = await written(c, issue.pull ? 'pull_requests' : 'issues');
    const comment = state.editIssue(repoOf(c), issue.number, {}).comments.find((each) => each.id === id);
    return c.json(showComment(Object.assign(comment as MemoryComment, { body })));
  });
  routes.get('/issues/:number', (c) => c.json(show(c, find(c))));
  routes.patch('/issues/:number', async (c) => {
    const issue = find(c);
    const actor = c.get('actor');
    const { state: wanted = issue.state, state_reason: reason, ...fields } = await written(c);
    const reopens = wanted === 'open' && issue.state === 'closed';
    if (!canPush(c) && issue.author !== actor) refuse(403, 'Must have admin rights to Repository.');
    if (!canPush(c) && reopens && issue.closing?.by !== actor) refuse(422, 'Validation Failed');
    if (reopens) state.reopenIssue(repoOf(c), issue.number);
    else if (wanted !== issue.state) state.closeIssue(repoOf(c), issue.number, { by: actor, reason });
    return c.json(show(c, state.editIssue(repoOf(c), issue.number, fields)));
  });
  routes.get('/issues/:number/comments', (c) => paged(c, find(c).comments, showComment));
  routes.post('/issues/:number/comments', async (c) => {
    const issue = find(c);
    const { body } = await written(c, issue.pull ? 'pull_requests' : 'issues');
    if (issue.locked) refuse(403, 'Unable to create comment because issue is locked.');
    return c.json(showComment(state.comment(repoOf(c), issue.number, body, c.get('actor'))), 201);
  });
  routes.get('/issues/:number/events', (c) => {
    const { closing } = find(c);
    return c.json(closing ? [{ event: 'closed', commit_id: closing.pull ? null : (closing.commit ?? null) }] : []);
  });

  routes.get('/pulls', (c) => {
    need('pull_requests', 'read');
    const base = c.req.query('base');
    const pulls = state.numbered(repoOf(c)).filter(({ pull }) => pull && pull.base === (base ?? pull.base));
    return paged(c, pulls.toReversed(), showPull);
  });
  routes.get('/pulls/:number', (c) => {
    need('pull_requests', 'read');
    return c.json(showPull(find(c)));
  });
  routes.get('/commits', (c) => {
    need('contents', 'read');
    return c.json([]);
  });
  routes.get('/compare/:range', (c) => {
    need('contents', 'read');
    const [base = '', head = ''] = c.req.param('range').split('...');
    const commits = state
      .commitsBetween(base, head)
      .reverse()
      .map(({ id, title }) => ({ sha: id, commit: { message: `${title}\n\nWhy.` } }));
    return c.json({
      status: state.compare(base, head) ?? refuse(404, 'Not Found'),
      total_commits: commits.length,
      commits,
    });
  });
  routes.get('/contents/:path{.+}', (c) => {
    need('contents', 'read');
    const text = state.files.get(c.req.param('path')) ?? refuse(404, 'Not Found');
    return c.json({
      type: 'file',
      encoding: 'base64',
      content: Buffer.from(text).toString('base64').replace(/.{60}/g, '$&\n'),
    });
  });
  return routes;
}

/** The answer to the one query that Flakehound sends. */
export function answerCloserQuery(state: MemoryRepos, { o, r, n }: { o: string; r: string; n: number }) {
  const { closing } = state.issue(`${o}/${r}`, n);
  const home = `https://github.com/${closing?.repo ?? `${o}/${r}`}`;
  const byPull = closing?.pull && {
    number: closing.pull,
    url: `${home}/pull/${closing.pull}`,
    mergeCommit: { oid: closing.commit },
  };
  const byCommit = closing?.commit && { oid: closing.commit, url: `${home}/commit/${closing.commit}` };
  const issue = {
    duplicateOf: closing?.duplicateOf ? { url: `${home}/issues/${closing.duplicateOf}` } : null,
    timelineItems: { nodes: closing ? [{ closer: byPull || byCommit || null }] : [] },
  };
  return { data: { repository: { issue } } };
}

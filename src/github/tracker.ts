import { z } from 'zod';
import { describeError } from '../model/errors.js';
import type { IssueComment, RemoteIssue } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import { type Tracker, troubleOf } from '../model/tracker.js';
import { readLogin } from './account.js';
import type { GitHub } from './client.js';
import { readCloser } from './closer.js';
import { GitHubError, hasStatus, nullIfNotFound } from './errors.js';
import { instant, pathOf, readRepository } from './repository.js';

const READ = 'issues=read';
const WRITE = 'issues=write';

const login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? null);
const label = z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]);

const issueFields = z.object({
  number: z.int(),
  repository_url: z.string().optional(),
  title: z.string(),
  body: z.string().nullish(),
  user: login,
  state: z.enum(['open', 'closed']),
  state_reason: z.string().nullish(),
  closed_by: login,
  labels: z.array(label).default([]),
  locked: z.boolean().default(false),
  assignees: z.array(login).nullish(),
  comments: z.int().default(0),
  pull_request: z.unknown().optional(),
  created_at: instant,
  updated_at: instant,
  closed_at: instant.nullish(),
});

const issueIn = (repo: string): z.ZodType<RemoteIssue> =>
  issueFields.transform((issue) => ({
    repo: /\/repos\/([\w.-]+\/[\w.-]+)$/.exec(issue.repository_url ?? '')?.[1] ?? repo,
    number: issue.number,
    title: issue.title,
    body: issue.body ?? '',
    author: issue.user,
    state: issue.state,
    stateReason: issue.state_reason ?? null,
    closedBy: issue.closed_by,
    labels: issue.labels,
    locked: issue.locked,
    assignees: (issue.assignees ?? []).map((name) => name ?? 'ghost'),
    comments: issue.comments,
    isPull: Boolean(issue.pull_request),
    createdAt: issue.created_at,
    updatedAt: issue.updated_at,
    closedAt: issue.state === 'closed' ? (issue.closed_at ?? issue.updated_at) : null,
  }));

const comment: z.ZodType<IssueComment> = z
  .object({
    id: z.number(),
    user: login,
    author_association: z.string().default('NONE'),
    body: z.string().nullish(),
    created_at: instant,
  })
  .transform(({ id, user, author_association, body, created_at }) => ({
    id,
    author: user,
    byCollaborator: ['OWNER', 'MEMBER', 'COLLABORATOR'].includes(author_association),
    body: body ?? '',
    createdAt: created_at,
  }));

/** In order of creation, so that an issue that changes during the listing cannot push another one out of it. */
function firstPage(repo: string, since: Instant | null): string {
  const query = new URLSearchParams({ state: 'all', sort: 'created', direction: 'asc', per_page: '100' });
  if (since !== null) query.set('since', new Date(since).toISOString().replace(/\.\d+Z$/, 'Z'));
  return `/repos/${repo}/issues?${query}`;
}

export function githubTracker(github: GitHub): Tracker {
  const { repo } = github;
  let account: string | null | undefined;
  return {
    requests: () => github.requests,
    async login() {
      if (account === undefined) account = await readLogin(github);
      return account;
    },
    closer: (address) => readCloser(github, address),

    async describe() {
      const repository = await readRepository(github, repo);
      // GitHub silently drops the labels of an account without push access. An App's Issues permission covers them.
      const canSetLabels = github.app !== null || repository?.canPush !== false;
      return { canSetLabels, isPrivate: repository?.isPrivate ?? null };
    },
    async list(since, path = firstPage(repo, since)) {
      const { data, next } = await github.page({ path, needs: READ, schema: z.array(issueIn(repo)) });
      return { issues: data, next };
    },
    read: (address) =>
      github
        .get({ path: pathOf(address), needs: READ, schema: issueIn(address.repo) })
        .catch((error: unknown) => (hasStatus(error, 410) ? 'deleted' : (nullIfNotFound(error) ?? 'hidden'))),
    comments: (address) =>
      github.all({ path: `${pathOf(address)}/comments?per_page=100`, needs: READ, schema: z.array(comment) }),

    create: (body) =>
      github
        .write('POST', { path: `/repos/${repo}/issues`, needs: WRITE, schema: issueIn(repo), body })
        .catch((error: unknown) => {
          // The repository is archived, hidden from us, or has its issues turned off.
          const isShut = troubleOf(error) === 'refused' && hasStatus(error, 403, 404, 410);
          throw isShut ? new GitHubError('permission', describeError(error)) : error;
        }),
    edit(address, { stateReason, ...fields }) {
      const body = { ...fields, state_reason: stateReason };
      return github.write('PATCH', { path: pathOf(address), needs: WRITE, schema: issueIn(address.repo), body });
    },
    comment: (address, body) =>
      github.write('POST', { path: `${pathOf(address)}/comments`, needs: WRITE, schema: comment, body: { body } }),
    editComment(address, id, body) {
      const path = `/repos/${address.repo}/issues/comments/${id}`;
      return github.write('PATCH', { path, needs: WRITE, schema: comment, body: { body } }).catch(nullIfNotFound);
    },
  };
}

import { z } from 'zod';
import type { IssueAddress, IssueComment, RemoteIssue } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import type { GitHub, Page } from './client.js';
import { hasStatus, nullIfNotFound } from './errors.js';

const READ = 'issues=read';
const WRITE = 'issues=write';

export const instant = z.string().transform(Date.parse).pipe(z.number());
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
  assignees: z.array(z.unknown()).nullish(),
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
    assigned: Boolean(issue.assignees?.length),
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

export const pathOf = ({ repo, number }: IssueAddress): string => `/repos/${repo}/issues/${number}`;

/** In order of creation, so that an issue that changes during the listing cannot push another one out of it. */
export function firstIssuePage(repo: string, since: Instant | null): string {
  const query = new URLSearchParams({ state: 'all', sort: 'created', direction: 'asc', per_page: '100' });
  if (since !== null) query.set('since', new Date(since).toISOString().replace(/\.\d+Z$/, 'Z'));
  return `/repos/${repo}/issues?${query}`;
}

/** Includes PRs. */
export function listIssues(github: GitHub, page: string): Promise<Page<RemoteIssue[]>> {
  return github.page({ path: page, needs: READ, schema: z.array(issueIn(github.repo)) });
}

/** Follows a transfer. */
export async function readIssue(github: GitHub, address: IssueAddress): Promise<RemoteIssue | 'deleted' | 'hidden'> {
  try {
    return await github.get({ path: pathOf(address), needs: READ, schema: issueIn(address.repo) });
  } catch (error) {
    if (hasStatus(error, 410)) return 'deleted';
    return nullIfNotFound(error) ?? 'hidden';
  }
}

export function createIssue(
  github: GitHub,
  body: { title: string; body: string; labels: string[] },
): Promise<RemoteIssue> {
  const path = `/repos/${github.repo}/issues`;
  return github.write('POST', { path, needs: WRITE, schema: issueIn(github.repo), body });
}

export type IssueEdit = {
  title?: string;
  body?: string;
  /** Replaces all of them. */
  labels?: string[];
  state?: 'open' | 'closed';
  state_reason?: 'completed' | 'not_planned' | 'reopened';
};

export function editIssue(github: GitHub, address: IssueAddress, body: IssueEdit): Promise<RemoteIssue> {
  return github.write('PATCH', { path: pathOf(address), needs: WRITE, schema: issueIn(address.repo), body });
}

/** Of an issue or a PR, oldest first. */
export async function listComments(github: GitHub, address: IssueAddress): Promise<IssueComment[]> {
  return github.all({ path: `${pathOf(address)}/comments?per_page=100`, needs: READ, schema: z.array(comment) });
}

export function createComment(github: GitHub, address: IssueAddress, body: string): Promise<IssueComment> {
  return github.write('POST', { path: `${pathOf(address)}/comments`, needs: WRITE, schema: comment, body: { body } });
}

/** Null if someone has deleted it. */
export function editComment(github: GitHub, repo: string, id: number, body: string): Promise<IssueComment | null> {
  const path = `/repos/${repo}/issues/comments/${id}`;
  return github.write('PATCH', { path, needs: WRITE, schema: comment, body: { body } }).catch(nullIfNotFound);
}

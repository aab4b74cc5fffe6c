import { z } from 'zod';
import type { GitHub } from './client.js';
import { nullIfNotFound } from './errors.js';

const repository = z
  .object({
    default_branch: z.string().optional(),
    has_issues: z.boolean().default(true),
    archived: z.boolean().default(false),
    permissions: z.object({ push: z.boolean().optional() }).optional(),
  })
  .transform((repo) => ({
    defaultBranch: repo.default_branch ?? null,
    takesIssues: repo.has_issues && !repo.archived,
    canPush: repo.permissions?.push ?? null,
  }));

export type Repository = z.output<typeof repository>;

/** A client lasts one pass, in which a repository's settings are read once. */
const known = new WeakMap<GitHub, Map<string, Repository | null>>();

export async function readRepository(github: GitHub, repo: string): Promise<Repository | null> {
  const repositories = known.get(github) ?? new Map<string, Repository | null>();
  known.set(github, repositories);
  if (!repositories.has(repo)) {
    const call = { path: `/repos/${repo}`, needs: 'metadata=read', schema: repository };
    repositories.set(repo, await github.get(call).catch(nullIfNotFound));
  }
  return repositories.get(repo) ?? null;
}

/** GitHub silently drops the labels of an account without push access. An App's Issues permission covers them. */
export async function canSetLabels(github: GitHub): Promise<boolean> {
  return github.app !== null || (await readRepository(github, github.repo))?.canPush !== false;
}

export async function listLabels(github: GitHub): Promise<string[]> {
  const schema = z.array(z.object({ name: z.string() }).transform(({ name }) => name));
  return github.all({ path: `/repos/${github.repo}/labels?per_page=100`, needs: 'issues=read', schema });
}

export async function isPullClosed(github: GitHub, number: number): Promise<boolean> {
  const path = `/repos/${github.repo}/pulls/${number}`;
  const schema = z.object({ state: z.string() });
  return (await github.get({ path, needs: 'pull_requests=read', schema }).catch(nullIfNotFound))?.state === 'closed';
}

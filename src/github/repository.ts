import { z } from 'zod';
import type { IssueAddress } from '../model/issue.js';
import type { GitHub } from './client.js';
import { nullIfNotFound } from './errors.js';

export const instant = z.string().transform(Date.parse).pipe(z.number());
export const pathOf = ({ repo, number }: IssueAddress): string => `/repos/${repo}/issues/${number}`;

const repository = z
  .object({
    default_branch: z.string().optional(),
    full_name: z.string().optional(),
    private: z.boolean().optional(),
    has_issues: z.boolean().default(true),
    archived: z.boolean().default(false),
    permissions: z.object({ push: z.boolean().optional() }).optional(),
  })
  .transform((repo) => ({
    defaultBranch: repo.default_branch ?? null,
    /** As it is now, after any renaming. */
    name: repo.full_name ?? null,
    isPrivate: repo.private ?? null,
    takesIssues: repo.has_issues && !repo.archived,
    canPush: repo.permissions?.push ?? null,
  }));

export type Repository = z.output<typeof repository>;

/** A client lasts one task, in which a repository's settings are read once. */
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

export async function listLabels(github: GitHub): Promise<string[]> {
  const schema = z.array(z.object({ name: z.string() }).transform(({ name }) => name));
  return github.all({ path: `/repos/${github.repo}/labels?per_page=100`, needs: 'issues=read', schema });
}

import { z } from 'zod';
import { storable } from '../extract/clean-text.js';
import type { BranchPull } from '../model/issue.js';
import { encodePath } from '../model/links.js';
import type { Instant } from '../model/time.js';
import type { CodeHost } from '../model/tracker.js';
import type { GitHub, Page } from './client.js';
import { GitHubError, nullIfNotFound } from './errors.js';
import { instant, readRepository } from './repository.js';

const branchPulls = z.array(
  z.object({
    title: z.string(),
    body: z.string().nullish(),
    state: z.string(),
    head: z.object({ ref: z.string() }).optional(),
    merged_at: z.string().nullish(),
    merge_commit_sha: z.string().nullish(),
    updated_at: instant.optional(),
  }),
);
const MAX_PULL_PAGES = 10;

/** A folder is a list, and a file of over a megabyte has no content here. */
const fileText = z
  .object({ content: z.string().min(1) })
  .transform(({ content }): string | null => Buffer.from(content, 'base64').toString())
  .or(z.union([z.array(z.unknown()), z.object({ type: z.string() })]).transform(() => null));

const comparison = z.object({
  total_commits: z.number().default(0),
  commits: z.array(z.object({ sha: z.string(), commit: z.object({ message: z.string() }) })).default([]),
});
const COMMITS_NAMED = 10;

async function listBranchPulls(
  github: GitHub,
  { repo, branch, since }: { repo: string; branch: string; since: Instant },
): Promise<BranchPull[]> {
  const query = new URLSearchParams({
    state: 'all',
    base: branch,
    sort: 'updated',
    direction: 'desc',
    per_page: '100',
  });
  const pulls: z.output<typeof branchPulls> = [];
  let path: string | null = `/repos/${repo}/pulls?${query}`;
  for (let pages = 0; path && (pulls.at(-1)?.updated_at ?? since) >= since; pages++) {
    if (pages === MAX_PULL_PAGES) throw new GitHubError('refused', `too many PRs into ${branch} to find a backport`);
    const page: Page<typeof pulls> = await github.page({ path, needs: 'pull_requests=read', schema: branchPulls });
    pulls.push(...page.data);
    path = page.next;
  }
  return pulls
    .filter((pull) => pull.state === 'open' || pull.merged_at)
    .map((pull) => ({
      text: [pull.title, pull.head?.ref, pull.body].join('\n'),
      mergedAs: pull.merged_at ? (pull.merge_commit_sha ?? null) : null,
    }));
}

export function githubCodeHost(github: GitHub, repo: string): CodeHost {
  return {
    requests: () => github.requests,
    defaultBranch: async () => (await readRepository(github, repo))?.defaultBranch ?? null,
    branchPulls: (branch, since) => listBranchPulls(github, { repo, branch, since }),

    async contains(base, commit) {
      const { status } = await github.get({
        path: `/repos/${repo}/compare/${encodeURIComponent(commit)}...${encodeURIComponent(base)}?per_page=1`,
        needs: 'contents=read',
        schema: z.object({ status: z.enum(['ahead', 'identical', 'behind', 'diverged']) }),
      });
      return status === 'ahead' || status === 'identical';
    },
    readFile: (path) =>
      github
        .get({ path: `/repos/${repo}/contents/${encodePath(path)}`, needs: 'contents=read', schema: fileText })
        .catch(nullIfNotFound),
    async commitsBetween(base, head) {
      const path = `/repos/${repo}/compare/${encodeURIComponent(base)}...${encodeURIComponent(head)}`;
      const range = await github.get({ path, needs: 'contents=read', schema: comparison }).catch(nullIfNotFound);
      if (!range?.total_commits) return null;
      const latest = range.commits.slice(-COMMITS_NAMED).reverse();
      return {
        total: range.total_commits,
        latest: latest.map(({ sha, commit }) => ({
          id: sha,
          title: storable(commit.message.replace(/\n.*/s, ''), 200),
        })),
      };
    },
    async readPull(number) {
      const schema = z.object({
        state: z.string(),
        title: z.string().default(''),
        body: z.string().nullish(),
        head: z.object({ sha: z.string().optional() }).optional(),
        base: z.object({ ref: z.string().optional() }).optional(),
        merged_at: instant.nullish(),
        merge_commit_sha: z.string().nullish(),
      });
      const call = { path: `/repos/${repo}/pulls/${number}`, needs: 'pull_requests=read', schema };
      const pull = await github.get(call).catch(nullIfNotFound);
      return (
        pull && {
          title: pull.title,
          body: pull.body ?? '',
          isClosed: pull.state === 'closed',
          head: pull.head?.sha ?? null,
          // An open PR has a `merge_commit_sha` too, of a trial merge.
          merge:
            pull.merged_at && pull.merge_commit_sha
              ? { commit: pull.merge_commit_sha, at: pull.merged_at, branch: pull.base?.ref ?? null }
              : null,
        }
      );
    },
  };
}

import { z } from 'zod';
import type { BranchPull, Closer, ClosingCommit, IssueAddress } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import type { GitHub, Page } from './client.js';
import { GitHubError, hasStatus } from './errors.js';
import { instant, pathOf } from './issues.js';

const CLOSER_QUERY = `query($o:String!,$r:String!,$n:Int!){repository(owner:$o,name:$r){issue(number:$n){
 state stateReason duplicateOf{url}
 timelineItems(last:1,itemTypes:[CLOSED_EVENT]){nodes{...on ClosedEvent{
  createdAt closer{...on Commit{oid url} ...on PullRequest{number url mergeCommit{oid}}}}}}}}}`;

const closer = z.object({
  oid: z.string().optional(),
  url: z.string().optional(),
  number: z.int().optional(),
  mergeCommit: z.object({ oid: z.string() }).nullish(),
});
const closedIssue = z.object({
  duplicateOf: z.object({ url: z.string() }).nullish(),
  timelineItems: z.object({ nodes: z.array(z.object({ closer: closer.nullish() }).nullable()) }),
});
const closerAnswer = z.object({
  data: z.object({ repository: z.object({ issue: closedIssue.nullish() }).nullish() }).nullish(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional(),
});

function closingCommit({ oid, url, number, mergeCommit }: z.output<typeof closer>): ClosingCommit | null {
  const commit = oid ?? mergeCommit?.oid;
  const repo = /([\w.-]+\/[\w.-]+)\/(?:pull|commit)\/\w+$/.exec(url ?? '')?.[1] ?? null;
  return commit ? { commit, pull: number ?? null, repo } : null;
}

async function closerByGraphql(github: GitHub, { repo, number }: IssueAddress): Promise<Closer> {
  const [owner, name] = repo.split('/');
  const { data, errors: [error] = [] } = await github.graphql({
    needs: 'pull_requests=read',
    schema: closerAnswer,
    body: { query: CLOSER_QUERY, variables: { o: owner, r: name, n: number } },
  });
  // GraphQL answers 200 whatever happened, with null in place of what it could not show.
  if (error?.type === 'RATE_LIMITED') throw new GitHubError('rate-limit', "GitHub's rate limit stopped a query");
  if (error?.type === 'FORBIDDEN') {
    const needs = 'the GitHub permissions pull_requests=read and contents=read';
    throw new GitHubError('permission', `telling what closed ${repo}#${number} needs ${needs}`);
  }
  const issue = data?.repository?.issue;
  const event = issue?.timelineItems.nodes.at(-1);
  if (error || !(event || issue?.duplicateOf)) {
    throw new GitHubError(
      'unavailable',
      `GitHub did not say what closed ${repo}#${number}: ${error?.message ?? 'no event'}`,
    );
  }
  return { commit: event?.closer ? closingCommit(event.closer) : null, duplicateUrl: issue?.duplicateOf?.url ?? null };
}

async function closerByEvents(github: GitHub, address: IssueAddress): Promise<Closer> {
  const schema = z.array(z.object({ event: z.string(), commit_id: z.string().nullish() }));
  const events = await github.all({ path: `${pathOf(address)}/events?per_page=100`, needs: 'issues=read', schema });
  const closed = events.findLast(({ event }) => event === 'closed');
  if (!closed) throw new GitHubError('unavailable', `GitHub did not say what closed ${address.repo}#${address.number}`);
  return { commit: closed.commit_id ? { commit: closed.commit_id, pull: null, repo: null } : null, duplicateUrl: null };
}

/** REST's events miss most closing PRs, so they are asked only of a server that has no GraphQL at all. */
export function readCloser(github: GitHub, address: IssueAddress): Promise<Closer> {
  return closerByGraphql(github, address).catch((error: unknown) => {
    if (hasStatus(error, 404)) return closerByEvents(github, address);
    throw error;
  });
}

export async function baseContains(github: GitHub, repo: string, base: string, commit: string): Promise<boolean> {
  const { status } = await github.get({
    path: `/repos/${repo}/compare/${encodeURIComponent(commit)}...${encodeURIComponent(base)}?per_page=1`,
    needs: 'contents=read',
    schema: z.object({ status: z.enum(['ahead', 'identical', 'behind', 'diverged']) }),
  });
  return status === 'ahead' || status === 'identical';
}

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

/** The open and merged PRs into a branch, at least those that changed since then. */
export async function listBranchPulls(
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

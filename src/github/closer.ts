import { z } from 'zod';
import type { Closer, ClosingCommit, IssueAddress } from '../model/issue.js';
import type { GitHub } from './client.js';
import { GitHubError, hasStatus } from './errors.js';
import { pathOf } from './repository.js';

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
  const { data, errors = [] } = await github.graphql({
    needs: 'pull_requests=read',
    schema: closerAnswer,
    body: { query: CLOSER_QUERY, variables: { o: owner, r: name, n: number } },
  });
  // GraphQL answers 200 whatever happened, with null in place of what it could not show.
  if (errors.some(({ type }) => type === 'RATE_LIMITED' || type === 'RATE_LIMIT')) {
    throw new GitHubError('rate-limit', "GitHub's rate limit stopped a query", { waitMs: github.waitForReset() });
  }
  const [error] = errors;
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

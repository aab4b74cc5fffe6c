import { request } from '@octokit/request';
import { REQUEST_TIMEOUT } from '../model/tracker.js';
import { GitHubError } from './errors.js';

export type Request = typeof request;

const MAX_REDIRECTS = 5;

/** Left to itself, `fetch` repeats a redirected POST as a GET, and the lost write looks like a success. */
async function fetchFollowing(statuses: number[], url: string, init: RequestInit): Promise<Response> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
  let target = new URL(url);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await fetch(target, { ...init, redirect: 'manual', signal });
    const location = response.headers.get('location');
    if (!location || !statuses.includes(response.status)) return response;
    await response.body?.cancel();
    const next = new URL(location, target);
    if (next.origin !== target.origin) {
      throw new GitHubError('refused', `a redirect to another host, ${next.host}, is not followed`);
    }
    target = next;
  }
  throw new GitHubError('refused', 'too many redirects');
}

/** A download's 302 leads to a signed URL, which must not be sent the credentials. A 301 is a renamed repository. */
export const STOP_AT_DOWNLOAD = { fetch: fetchFollowing.bind(null, [301, 308]) };

export function createRequest(baseUrl: string): Request {
  return request.defaults({
    baseUrl,
    // Later versions drop a PR's `merge_commit_sha`.
    headers: {
      'user-agent': 'flakehound',
      accept: 'application/vnd.github+json',
      'x-github-api-version': '2022-11-28',
    },
    request: { fetch: fetchFollowing.bind(null, [301, 302, 307, 308]) },
  });
}

/** The next page as a path below the API's root, so that the credentials can go nowhere else. */
export function nextPageIn(link: string | undefined, baseUrl: string): string | null {
  const [, next] = /<([^<>]+)>;\s*rel="next"/.exec(link ?? '') ?? [];
  if (!next) return null;
  const { pathname, search } = new URL(next, baseUrl);
  const root = new URL(baseUrl).pathname.replace(/\/$/, '');
  return `${pathname.startsWith(`${root}/`) ? pathname.slice(root.length) : pathname}${search}`;
}

import { describeError } from '../model/errors.js';
import { HOUR, type Instant, MINUTE, SECOND } from '../model/time.js';
import { TrackerError, type Trouble } from '../model/tracker.js';

type Details = { status?: number; waitMs?: number | null };

/** Only adapters look at the status. */
export class GitHubError extends TrackerError {
  readonly status: number | null;

  constructor(trouble: Trouble, message: string, { status, waitMs }: Details = {}) {
    super(trouble, message, waitMs);
    this.status = status ?? null;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof GitHubError && statuses.some((status) => status === error.status);
}

/** For `catch`, where a 404 is an answer. */
export function nullIfNotFound(error: unknown): null {
  if (hasStatus(error, 404)) return null;
  throw error;
}

type Headers = Record<string, string | undefined>;
type Answer = { status: number; headers: Headers };

export function answerIn(error: unknown): Answer | undefined {
  return error instanceof Error && 'response' in error ? (error.response as Answer | undefined) : undefined;
}

/** How long until a spent rate limit is renewed. If that should be over, or outlast its hour, our clock is not GitHub's. */
export function untilReset(resetAt: Instant, now: Instant): number {
  return resetAt > now ? Math.min(resetAt - now, HOUR) : MINUTE;
}

function askedWait(headers: Headers, now: Instant): number | null {
  const asked = Number(headers['retry-after']) * SECOND;
  if (Number.isFinite(asked)) return Math.max(asked, SECOND);
  const resetAt = Number(headers['x-ratelimit-reset']) * SECOND;
  return headers['x-ratelimit-remaining'] === '0' ? untilReset(resetAt, now) : null;
}

/** `call` names the request. `needs` is the permission that it takes, for when GitHub does not name it. */
export function explainFailure(error: unknown, call: string, needs: string, now: number): GitHubError {
  if (error instanceof GitHubError) return error;
  const said = describeError(error).slice(0, 300);
  const answer = answerIn(error);
  if (!answer) return new GitHubError('unavailable', `GitHub did not answer ${call}: ${said}`);

  const { status, headers } = answer;
  const waitMs = askedWait(headers, now);
  if (status === 429 || (status === 403 && (waitMs !== null || /rate limit|abuse/i.test(said)))) {
    return new GitHubError('rate-limit', `GitHub's rate limit stopped ${call}`, { status, waitMs });
  }
  if (status === 401) return new GitHubError('credentials', `GitHub refused the credentials: ${said}`, { status });
  if (status === 403 && /not accessible/i.test(said)) {
    const permission = headers['x-accepted-github-permissions'] ?? needs;
    return new GitHubError('permission', `${call} needs the GitHub permission ${permission}`, { status });
  }
  const trouble = status >= 500 || status === 408 ? 'unavailable' : 'refused';
  return new GitHubError(trouble, `GitHub answered ${status} to ${call}: ${said}`, { status, waitMs });
}

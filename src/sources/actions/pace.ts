import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Environment } from '../../config/environment.js';
import type { Allowance, GitHub } from '../../github/client.js';
import { GitHubError, untilReset } from '../../github/errors.js';
import { type Instant, MINUTE, SECOND } from '../../model/time.js';

/** At GitHub's usual speed, this stays below the secondary limit of 900 requests a minute. */
const REQUESTS_AT_ONCE = 4;
/** Left for the issue sync, and for whoever shares the token. */
export const RESERVED_SHARE = 0.1;
/** A wait this short costs less than starting the work again. */
const SHORT_WAIT = 10 * SECOND;

/** What is known of the rate limit. Plain values, so that a Worker's invocations can share them. */
type Budget = { allowance: Allowance | null; paused: { from: Instant; until: Instant } | null };
const budgets = new Map<string, Budget>();

/** GitHub counts by token, or by an App's installation on an account. So all the repos of one share a budget. */
export function budgetOf(env: Environment, repo: string): Budget {
  const payer = env.GITHUB_APP_ID ? `${env.GITHUB_APP_ID} ${repo.split('/')[0]?.toLowerCase()}` : env.GITHUB_TOKEN;
  const key = `${env.GITHUB_API_URL} ${payer}`;
  const budget = budgets.get(key) ?? { allowance: null, paused: null };
  budgets.set(key, budget);
  return budget;
}

/** A clock that has stepped back ends the pause, and the next answer tells what is left of it. */
const waitOf = ({ paused }: Budget, now: Instant): number => (paused && paused.from <= now ? paused.until - now : 0);

function pause(budget: Budget, now: Instant, waitMs: number): void {
  if (waitMs > waitOf(budget, now)) budget.paused = { from: now, until: now + waitMs };
}

function note(budget: Budget, told: Allowance | null, now: Instant): void {
  const known = budget.allowance;
  // Answers overtake each other.
  if (!told || (known && (told.resetAt - known.resetAt || known.remaining - told.remaining) < 0)) return;
  budget.allowance = told;
  if (told.remaining > Math.max(told.limit * RESERVED_SHARE, REQUESTS_AT_ONCE)) return;
  // The reset is told in whole seconds.
  pause(budget, now, untilReset(told.resetAt, now) + SECOND);
}

/** Sends requests a few at a time, and stops short of the rate limit, with an error that says for how long. */
export function pacer(
  github: GitHub,
  budget: Budget,
  now: () => Instant,
): <Data>(send: () => Promise<Data>) => Promise<Data> {
  const limit = pLimit(REQUESTS_AT_ONCE);
  return (send) =>
    limit(async () => {
      const waitMs = waitOf(budget, now());
      if (waitMs > SHORT_WAIT) throw new GitHubError('rate-limit', "GitHub's rate limit is nearly used up", { waitMs });
      if (waitMs > 0) await sleep(waitMs);
      const before = github.allowance;
      try {
        return await send();
      } catch (error) {
        if (error instanceof GitHubError && error.trouble === 'rate-limit') {
          pause(budget, now(), error.waitMs ?? MINUTE);
        }
        throw error;
      } finally {
        if (github.allowance !== before) note(budget, github.allowance, now());
      }
    });
}

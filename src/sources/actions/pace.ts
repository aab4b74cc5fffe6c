import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Allowance, GitHub } from '../../github/client.js';
import { GitHubError } from '../../github/errors.js';
import { type Instant, MINUTE, SECOND } from '../../model/time.js';

/** At GitHub's usual speed, this stays below the secondary limit of 900 requests a minute. */
const REQUESTS_AT_ONCE = 4;
/** Left for the issue sync, and for whoever shares the token. */
const RESERVED_SHARE = 0.1;
/** A wait this short costs less than starting the work again. */
const SHORT_WAIT = 10 * SECOND;

/** What is known of the rate limit. Plain values, so that a Worker's invocations can share them. */
export type Budget = { allowance: Allowance | null; pausedUntil: Instant };

function note(budget: Budget, told: Allowance | null): void {
  const known = budget.allowance;
  // Answers overtake each other.
  if (!told || (known && (told.resetAt - known.resetAt || known.remaining - told.remaining) <= 0)) return;
  budget.allowance = told;
  if (told.remaining > Math.max(told.limit * RESERVED_SHARE, REQUESTS_AT_ONCE)) return;
  // The reset is told in whole seconds.
  budget.pausedUntil = Math.max(budget.pausedUntil, told.resetAt + SECOND);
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
      const waitMs = budget.pausedUntil - now();
      if (waitMs > SHORT_WAIT) throw new GitHubError('rate-limit', "GitHub's rate limit is nearly used up", { waitMs });
      if (waitMs > 0) await sleep(waitMs);
      try {
        return await send();
      } catch (error) {
        if (error instanceof GitHubError && error.trouble === 'rate-limit') {
          budget.pausedUntil = now() + (error.waitMs ?? MINUTE);
        }
        throw error;
      } finally {
        note(budget, github.allowance);
      }
    });
}

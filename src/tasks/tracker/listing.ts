import type { Page } from '../../github/client.js';
import { GitHubError } from '../../github/errors.js';
import { firstIssuePage, listIssues } from '../../github/issues.js';
import type { RemoteIssue } from '../../model/issue.js';
import { type Instant, MINUTE } from '../../model/time.js';
import type { ListingState } from './ledger.js';
import { observeListed, reread } from './observe.js';
import type { OnlinePass } from './pass.js';

/** A listing can run behind, so each one goes back this far over the last. */
const OVERLAP = 10 * MINUTE;
/** A listing that missed more issues and PRs than this is not late but broken. */
const MAX_UNLISTED = 20;

async function advance(pass: OnlinePass, progress: Partial<ListingState>): Promise<void> {
  Object.assign(pass.ledger.listing, progress);
  await pass.checkpoint(progress);
}

/**
 * Asks for issues by number, which no late, empty or cut listing can hide: those after `afterNumber` that the mirror
 * lacks, up to the first that does not exist yet. Returns whether any was an issue.
 */
export async function probeUnlisted(pass: OnlinePass, afterNumber = Infinity): Promise<boolean> {
  const { ledger } = pass;
  const listed = ledger.listing.highestNumber;
  const first = Math.max(Math.min(afterNumber, listed), listed - MAX_UNLISTED) + 1;
  await ledger.load(Array.from({ length: 2 * MAX_UNLISTED }, (_, offset) => first + offset));

  let found = false;
  for (let number = first, unlisted = 0; ; number++) {
    const known = ledger.issues.get(number);
    if (known && !known.gone) continue;
    const reading = await reread(pass, number);
    found ||= typeof reading !== 'string' && !reading.isPull;
    if (number <= listed) continue;
    if (reading === 'hidden') {
      if (number - 1 > listed) await advance(pass, { highestNumber: number - 1 });
      return found;
    }
    if (++unlisted < MAX_UNLISTED) continue;
    await advance(pass, { complete: false, listedThrough: null, resume: null, highestNumber: number });
    throw new GitHubError('unavailable', `GitHub's list of the issues of ${pass.github.repo} is incomplete`);
  }
}

async function readPage(pass: OnlinePass, url: string): Promise<Page<RemoteIssue[]>> {
  try {
    return await listIssues(pass.github, url);
  } catch (error) {
    // A stored page's address can expire.
    if (error instanceof GitHubError && error.trouble === 'refused') await advance(pass, { resume: null });
    throw error;
  }
}

/** Brings the mirror up to date: with every issue at first, then with those that changed. Goes on where it stopped. */
export async function listChanges(pass: OnlinePass): Promise<void> {
  const { context, github } = pass;
  const { listing } = pass.ledger;
  const since = listing.listedThrough === null ? null : listing.listedThrough - OVERLAP;
  const startedAt = listing.resume?.startedAt ?? context.now();
  let url: string | null = listing.resume?.url ?? firstIssuePage(github.repo, since);
  let newest: Instant | null = listing.resume?.newest ?? null;

  while (url) {
    const { data, next }: Page<RemoteIssue[]> = await readPage(pass, url);
    await observeListed(pass, data);
    for (const { number, updatedAt } of data) {
      listing.highestNumber = Math.max(listing.highestNumber, number);
      newest = Math.max(newest ?? 0, updatedAt);
    }
    url = next;
    if (url) await advance(pass, { resume: { url, startedAt, newest }, highestNumber: listing.highestNumber });
  }
  if (!listing.complete) await probeUnlisted(pass);
  // Only what was seen moves the mark, so an empty answer loses nothing.
  const listedThrough = newest === null ? listing.listedThrough : Math.min(newest, startedAt);
  await advance(pass, { complete: true, listedThrough, resume: null, highestNumber: listing.highestNumber });
}

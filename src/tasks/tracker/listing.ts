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

async function distrustListing(pass: OnlinePass): Promise<never> {
  await advance(pass, { complete: false, listedThrough: null, resume: null });
  throw new GitHubError('unavailable', `GitHub's list of the issues of ${pass.github.repo} is incomplete`);
}

/**
 * Asks for issues by number, which no late, empty or cut listing can hide: those after `afterNumber` that the mirror
 * lacks, until `misses` numbers beyond the listing turn out not to exist. Returns whether any was an issue.
 */
export async function probeUnlisted(pass: OnlinePass, { afterNumber = Infinity, misses = 1 } = {}): Promise<boolean> {
  const { ledger } = pass;
  const listed = ledger.listing.highestNumber;
  const first = Math.max(Math.min(afterNumber, listed), listed - MAX_UNLISTED) + 1;
  await ledger.load(Array.from({ length: 2 * MAX_UNLISTED }, (_, offset) => first + offset));

  let found = false;
  let highestNumber = listed;
  for (let number = first, unlisted = 0; number <= highestNumber + misses; number++) {
    if (ledger.issues.get(number)?.gone !== null) {
      const reading = await reread(pass, number);
      if (reading === 'hidden') continue;
      found ||= reading !== 'deleted' && !reading.isPull;
      if (number > listed && ++unlisted === MAX_UNLISTED) await distrustListing(pass);
    }
    highestNumber = Math.max(highestNumber, number);
  }
  if (highestNumber > listed) await advance(pass, { highestNumber });
  return found;
}

/** Asks for the highest numbers that the listing skipped. Most are discussions, or were deleted or transferred. */
async function probeGaps(pass: OnlinePass, seen: Set<number>, afterNumber: number): Promise<void> {
  let [asked, unlisted] = [0, 0];
  for (let number = pass.ledger.listing.highestNumber; number > afterNumber && asked < MAX_UNLISTED; number--) {
    if (seen.has(number)) continue;
    asked++;
    const reading = await reread(pass, number);
    if (typeof reading !== 'string' && reading.number === number) unlisted++;
  }
  if (unlisted === MAX_UNLISTED) await distrustListing(pass);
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
  const knownUpTo = listing.complete || listing.resume ? listing.highestNumber : 0;
  const seen = new Set<number>();

  while (url) {
    const { data, next }: Page<RemoteIssue[]> = await readPage(pass, url);
    await observeListed(pass, data);
    for (const { number, updatedAt } of data) {
      seen.add(number);
      listing.highestNumber = Math.max(listing.highestNumber, number);
      newest = Math.max(newest ?? 0, updatedAt);
    }
    url = next;
    if (url) await advance(pass, { resume: { url, startedAt, newest }, highestNumber: listing.highestNumber });
  }
  await probeGaps(pass, seen, knownUpTo);
  if (!listing.complete) await probeUnlisted(pass);
  // Only what was seen moves the mark, so an empty answer loses nothing.
  const listedThrough = newest === null ? listing.listedThrough : Math.min(newest, startedAt);
  await advance(pass, { complete: true, listedThrough, resume: null, highestNumber: listing.highestNumber });
}

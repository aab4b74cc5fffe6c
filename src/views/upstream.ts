import { findRepo, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { addressOf } from '../issues/mirror.js';
import type { KnownUpstream, UpstreamSearch } from '../model/upstream.js';
import { loadFinds } from '../store/flakes/upstream.js';
import { findFlake } from '../store/queries/flakes.js';
import { loadIssues } from '../store/tracker/mirror.js';
import { withCoverage } from './coverage.js';

const MAX_DUPLICATES = 5;

/** A duplicate yields to its original. */
async function mirroredIssue({ db }: Context, tracker: string, first: number): Promise<KnownUpstream['issue']> {
  let [issue] = await loadIssues(db, tracker, [first]);
  for (let hops = 0; hops < MAX_DUPLICATES && issue?.closing?.kind === 'duplicate' && issue.closing.of; hops++) {
    issue = (await loadIssues(db, tracker, [issue.closing.of])).find(({ gone }) => !gone) ?? {
      ...issue,
      closing: null,
    };
  }
  if (!issue || issue.gone) return null;
  const { repo, number } = addressOf(tracker, issue);
  const { state, closing, fix } = issue;
  return {
    repo,
    number,
    url: `https://github.com/${repo}/issues/${number}`,
    state,
    closedAs: closing && closing.kind !== 'unknown' ? closing.kind : null,
    fix: fix && { commit: fix.commit, pull: fix.pull, at: fix.at },
  };
}

async function knownBy(context: Context, search: UpstreamSearch): Promise<KnownUpstream | null> {
  const watched = findRepo(context.config, search.repo);
  const flake = watched && search.flakeId ? await findFlake(context.db, search.flakeId) : null;
  const own = flake && (await withCoverage(context, [flake]))[0]?.issue;
  const tracker = (watched ? trackerOf(watched) : search.repo).toLowerCase();
  const issue = own
    ? { repo: own.repo, number: own.number, url: own.url, state: own.state, closedAs: own.closedAs, fix: own.fix }
    : search.issue && (await mirroredIssue(context, tracker, search.issue));
  if (!issue && !flake) return null;
  return {
    repo: search.repo,
    issue: issue || null,
    flake: flake && { id: flake.id, verdict: flake.verdict },
  };
}

/** What the upstream of each flake's repo knows of it now, as of the last search there. */
export async function upstreamOf(context: Context, flakeIds: string[]): Promise<Map<string, KnownUpstream>> {
  const known = new Map<string, KnownUpstream>();
  if (flakeIds.length === 0 || !context.config.repos.some(({ upstream }) => upstream)) return known;
  for (const { id, repo, search } of await loadFinds(context.db, flakeIds)) {
    const isCurrent = findRepo(context.config, repo)?.upstream?.toLowerCase() === search.repo.toLowerCase();
    const found = isCurrent ? await knownBy(context, search) : null;
    if (found) known.set(id, found);
  }
  return known;
}

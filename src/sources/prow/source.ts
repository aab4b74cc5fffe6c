import { InputError } from '../../model/errors.js';
import type { Access, RunAddress, RunFacts } from '../../model/run.js';
import type { Inspection, InspectRequest, ListedRun, RunSource } from '../../model/source.js';
import type { Instant } from '../../model/time.js';
import { globMatcher } from '../globs.js';
import { type Bucket, retryTransient } from './bucket.js';
import type { ProwFacts } from './facts.js';
import { inspectRun, isStillRunning, placeOfRun } from './inspect-run.js';
import { searchJobs } from './job-globs.js';
import { jobRoots, timeOfBuild } from './layout.js';
import { fileUrl, rerun, runLinks } from './links.js';
import { listRunsFrom, listRunsSince } from './listing.js';
import { extractRun } from './read-run.js';
import { awaited, LONGEST_RUN, readinessOf, UNFINISHED } from './readiness.js';
import { bucketNameFor, configuredBucket, isExcluded, isRehearsal, type Owner, ownerOf, type Site } from './site.js';
import { parseRunHint, type RunHint } from './urls.js';

/** `isSole`: the configuration has no other Prow. */
export type ProwOptions = Site & { id: string; bucket: Bucket; access: Access; isSole?: boolean };

function requireOurs(site: ProwOptions, hint: RunHint, text: string): void {
  const { url, bucket_aliases } = site.prow;
  // A local copy does not know its bucket's name. It takes any, unless the URL may be another Prow's.
  const takesAny = configuredBucket(site) === null && (site.isSole !== false || text.includes(`${new URL(url).host}/`));
  if ('deck' in hint) {
    if (hint.deck !== new URL(url).host) throw new InputError(`${hint.deck} is not the configured Prow, ${url}`);
  } else if (!takesAny && ![bucketNameFor(site), ...bucket_aliases].includes(hint.bucket)) {
    throw new InputError(`the bucket ${hint.bucket} is not configured; prow.bucket is ${site.prow.bucket}`);
  }
}

function recognize(url: string): ReturnType<RunSource['recognize']> {
  const [, job] = /^\S+\/job-history\/\S+\/([\w.-]+)\/?(?:\?\S*)?$/.exec(url) ?? [];
  if (job) return { job, build: null };
  try {
    return parseRunHint(url);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

function listedRun(site: Site, job: string, run: { build: string; path: string; bucket?: string | null }): ListedRun {
  const { build, path, bucket } = run;
  return { job, build, path, bucket: bucketNameFor(site, bucket), startedAt: timeOfBuild(build) };
}

function ownedFacts(site: ProwOptions, facts: ProwFacts, { repo, branch, base }: Owner): RunFacts {
  const { job, build, path, type, result, pulls, startedAt, finishedAt, rerunCommand } = facts;
  const address = { job, build, path, bucket: bucketNameFor(site, facts.originalBucket ?? facts.bucket) };
  const code = { repo: repo.repo, branch, base, pulls };
  return { ...address, ...code, type, result, startedAt, finishedAt, rerunCommand, access: site.access };
}

function whyGone({ prow }: Site): string {
  const former = prow.bucket_aliases.join(' or ');
  const moved = former && `, or was written to ${former} and not copied: only ${prow.bucket} is read`;
  return `the bucket holds nothing of this run; it has expired${moved}`;
}

async function inspect(site: ProwOptions, address: RunAddress, request: InspectRequest): Promise<Inspection> {
  if (isRehearsal(address.job)) return { is: 'foreign', reason: 'a rehearsal runs unmerged configuration' };
  const { now, hintedAt, awaitedSince } = request;
  const isRecent = (start: Instant): boolean => now - start < LONGEST_RUN;
  if (awaitedSince && isRecent(awaitedSince) && (await isStillRunning(site.bucket, address))) {
    return awaited(UNFINISHED, now - hintedAt);
  }
  const run = await inspectRun(site.bucket, address, site.prow.path_prefix);
  if (!run && !isRecent(timeOfBuild(address.build) ?? now)) return { is: 'lost', reason: whyGone(site) };
  const owner = run && ownerOf(site, run.facts);
  // Another repo's run is not worth waiting for.
  if (run?.facts.repo && !owner)
    return { is: 'foreign', reason: `${run.facts.repo} is not a configured repo`, repo: run.facts.repo };
  if (owner && isExcluded(owner.repo, address.job)) {
    return { is: 'foreign', reason: `the "jobs" of ${owner.repo.repo} exclude ${address.job}` };
  }
  const facts = run && owner ? ownedFacts(site, run.facts, owner) : undefined;
  const readiness = readinessOf(run, request);
  if (readiness.is !== 'ready') return readiness.is === 'lost' ? readiness : { ...readiness, facts };
  if (!facts) return { is: 'foreign', reason: 'the run names no repo, and no repo lists its job' };
  const finished = readiness.run;
  const { logs, junit, stepLogs, reports } = finished.files;
  return {
    is: 'ready',
    facts,
    fileCount: logs.length + junit.length + stepLogs.length + reports.length,
    reports: junit,
    extract: (spared) => extractRun(site.bucket, finished, spared),
  };
}

/** A feed is a job, and its `place` names the folders that hold its runs. */
export function prowSource(site: ProwOptions): RunSource {
  const { id, prow, repos, bucket } = site;
  const matchers = repos.map(({ repo, jobs }) => ({ repo, matches: globMatcher(jobs) }));
  const repoListing = (job: string): string | undefined =>
    isRehearsal(job) ? undefined : matchers.find(({ matches }) => matches(job))?.repo;

  return {
    id,
    viewer: 'Spyglass',
    repos: repos.map(({ repo }) => repo),
    watches: (job) => repoListing(job) !== undefined,

    async discover() {
      const found = await searchJobs(
        bucket,
        prow.path_prefix,
        repos.flatMap(({ jobs }) => jobs),
      );
      return found.flatMap(([name, roots]) => {
        const repo = repoListing(name);
        return repo ? [{ name, repo, place: roots.join('\n') }] : [];
      });
    },

    async list({ name: job, place }, { since, cursor, now }) {
      const where = { bucket, job, roots: place ? place.split('\n') : jobRoots(prow.path_prefix) };
      const listing = await (cursor === null ? listRunsSince(where, since, now) : listRunsFrom(where, cursor, now));
      return { ...listing, runs: listing.runs.map((run) => listedRun(site, job, run)) };
    },

    recognize,

    async resolve(url) {
      const hint = parseRunHint(url);
      requireOurs(site, hint, url);
      return [listedRun(site, hint.job, hint)];
    },

    inspect: (run, request) => inspect(site, run, request),
    locate: (run) => placeOfRun(bucket, run),

    async *files({ path }) {
      for await (const { objects } of bucket.list({ prefix: `${path}/` })) {
        yield* objects.map(({ name, size }) => ({ name: name.slice(path.length + 1), size }));
      }
    },

    open: ({ path }, name) => retryTransient(() => bucket.open(`${path}/${name}`)),
    links: (run) => runLinks(prow, run),
    fileUrl,
    rerun,
  };
}

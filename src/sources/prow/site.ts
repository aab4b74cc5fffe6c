import { type Config, type ProwConfig, prowOf, type RepoConfig } from '../../config/config.js';
import { globMatcher } from '../globs.js';
import type { Checkout, ProwFacts } from './facts.js';
import { parseRunPath } from './layout.js';

/** One Prow, and the repos that it tests. */
export type Site = { prow: ProwConfig; repos: RepoConfig[] };

const placeOf = ({ url, bucket, path_prefix }: ProwConfig): string =>
  [new URL(url).host, bucket.replace(/^\w+:\/+/, ''), path_prefix].filter(Boolean).join('/');

/** Each Prow once, however many repos spell it out. */
export function sitesOf(config: Config): (Site & { id: string })[] {
  const sites = new Map<string, Site & { id: string }>();
  for (const repo of config.repos) {
    const prow = prowOf(config, repo);
    if (!prow) continue;
    const id = config.prow && placeOf(config.prow) === placeOf(prow) ? 'prow' : `prow:${placeOf(prow)}`;
    const { prow: known, repos } = sites.get(id) ?? { prow, repos: [] };
    const bucket_aliases = [...new Set([...known.bucket_aliases, ...prow.bucket_aliases])];
    sites.set(id, { id, prow: { ...prow, ...known, bucket_aliases }, repos: [...repos, repo] });
  }
  return [...sites.values()];
}

/** Null for a local copy, which does not know what it is a copy of. */
export function configuredBucket({ prow }: Site): string | null {
  return prow.bucket.startsWith('gs://') ? prow.bucket.slice('gs://'.length) : null;
}

/** For links. A local copy goes by what the run says, and else by an alias or its folder's name. */
export function bucketNameFor(site: Site, named?: string | null): string {
  const folder = site.prow.bucket.slice(site.prow.bucket.lastIndexOf('/') + 1);
  return configuredBucket(site) ?? named ?? site.prow.bucket_aliases[0] ?? folder;
}

/** What every name that matches the glob starts with. */
export function literalPrefix(glob: string): string {
  return glob.replace(/[^\w.-].*/, '');
}

/** Whether one of the repo's globs that start with `!` matches the job. That holds however a run of it is heard of. */
export function isExcluded({ jobs }: RepoConfig, job: string): boolean {
  return !globMatcher(['*', ...jobs])(job);
}

/** OpenShift runs a job under such a name to try a change to its configuration, so the result says nothing of the repo. */
export function isRehearsal(job: string): boolean {
  return /^rehearse-\d+-/.test(job);
}

export type Owner = Omit<Checkout, 'repo'> & { repo: RepoConfig };

const namesOf = ({ repo, former_names }: RepoConfig): string[] =>
  [repo, ...former_names].map((name) => name.toLowerCase());

/** With no refs in its metadata, a run belongs to the repo that its folder names, or that lists its job. */
function ownerByName(site: Site, { job, path }: ProwFacts): RepoConfig | undefined {
  const segment = parseRunPath(path)?.repoSegment?.toLowerCase();
  if (!segment) return site.repos.find(({ jobs }) => globMatcher(jobs)(job));
  return site.repos.find((repo) =>
    namesOf(repo).some((name) => [name.replace('/', '_'), name.split('/')[1]].includes(segment)),
  );
}

/** The configured repo that a run tested, if any. */
export function ownerOf(site: Site, facts: ProwFacts): Owner | null {
  if (facts.checkouts.length === 0) {
    const repo = ownerByName(site, facts);
    return repo ? { repo, branch: null, base: null } : null;
  }
  const candidates = facts.checkouts.map((checkout) => ({
    ...checkout,
    repo: site.repos.find((repo) => namesOf(repo).includes(checkout.repo.toLowerCase())),
  }));
  // A periodic may check out its tooling first. Then the repo that lists the job is the one under test.
  const listing = candidates.find(({ repo }) => facts.type === 'periodic' && repo && globMatcher(repo.jobs)(facts.job));
  const owner = listing ?? candidates[0];
  return owner?.repo ? { ...owner, repo: owner.repo } : null;
}

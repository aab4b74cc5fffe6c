import picomatch from 'picomatch';
import { type Config, findRepo, type RepoConfig } from '../../config/config.js';
import { digest } from '../../group/digest.js';
import type { Checkout, RunFacts } from './facts.js';
import { parseRunPath } from './layout.js';

/** Null for a local copy, which does not know what it is a copy of. */
export function configuredBucket({ prow }: Config): string | null {
  return prow.bucket.startsWith('gs://') ? prow.bucket.slice('gs://'.length) : null;
}

/** For links. A local copy goes by what the run says, and else by an alias or its folder's name. */
export function bucketNameFor(config: Config, named?: string | null): string {
  const folder = config.prow.bucket.slice(config.prow.bucket.lastIndexOf('/') + 1);
  return configuredBucket(config) ?? named ?? config.prow.bucket_aliases[0] ?? folder;
}

/** Whether a job's name matches one of the globs, and none of those that start with `!`. */
export function jobMatcher(globs: string[]): (job: string) => boolean {
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
  return (job) => matches(job);
}

/** What every name that matches the glob starts with. */
export function literalPrefix(glob: string): string {
  return glob.replace(/[^\w.-].*/, '');
}

/** Changes whenever the configuration might own a run that it did not own before. */
export function scopeOf({ repos }: Config): string {
  return digest(JSON.stringify(repos.map(({ repo, jobs }) => [repo, jobs])));
}

export type Owner = Omit<Checkout, 'repo'> & { repo: RepoConfig };

/** With no refs in its metadata, a run belongs to the repo that its folder names, or that lists its job. */
function ownerByName(config: Config, { job, path }: RunFacts): RepoConfig | undefined {
  const segment = parseRunPath(path)?.repoSegment?.toLowerCase();
  if (!segment) return config.repos.find(({ jobs }) => jobMatcher(jobs)(job));
  return config.repos.find(({ repo }) =>
    [repo.replace('/', '_'), repo.split('/')[1]].some((name) => name?.toLowerCase() === segment),
  );
}

/** The configured repo that a run tested, if any. */
export function ownerOf(config: Config, facts: RunFacts): Owner | null {
  if (facts.checkouts.length === 0) {
    const repo = ownerByName(config, facts);
    return repo ? { repo, branch: null, base: null } : null;
  }
  const candidates = facts.checkouts.map((checkout) => ({ ...checkout, repo: findRepo(config, checkout.repo) }));
  // A periodic may check out its tooling first. Then the repo that lists the job is the one under test.
  const listing = candidates.find(({ repo }) => facts.type === 'periodic' && repo && jobMatcher(repo.jobs)(facts.job));
  const owner = listing ?? candidates[0];
  return owner?.repo ? { ...owner, repo: owner.repo } : null;
}

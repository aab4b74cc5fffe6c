import pMap from 'p-map';
import type { Bucket } from './bucket.js';
import { listJobs } from './listing.js';
import { jobMatcher, literalPrefix } from './site.js';

const SEARCHES_AT_ONCE = 4;

/** The words with which Prow's users mark a job's type. OpenShift's postsubmits start with `branch`. */
const TYPE_WORDS = ['pull', 'periodic', 'post', 'ci', 'branch', 'pre', 'presubmit', 'postsubmit', 'nightly'];

/**
 * Globs that may cover a repository's jobs, from the name of one. The first covers that one.
 * `pull-kueue-test-e2e` suggests `pull-kueue-*`, `periodic-kueue-*` and so on; `unit_istio` suggests `*_istio`.
 */
export function candidateGlobs(job: string, repo: string): string[] {
  const name = repo.slice(repo.indexOf('/') + 1).toLowerCase();
  if (`${job}_`.toLowerCase().includes(`_${name}_`)) {
    return job.toLowerCase().endsWith(`_${name}`) ? [`*_${name}`, `*_${name}_*`] : [`*_${name}_*`, `*_${name}`];
  }
  const [first = '', ...others] = job.split('-');
  const type = TYPE_WORDS.includes(first) && others.length > 0 ? first : null;
  const rest = type ? others.join('-') : job;
  // Up to the end of the repository's name; where the job uses a nickname, its first word.
  const at = `-${rest}-`.toLowerCase().indexOf(`-${name}-`);
  const stem = at >= 0 ? rest.slice(0, at + name.length) : rest.replace(/-.*/, '');
  const own = stem === rest ? job : `${type ? `${type}-` : ''}${stem}-*`;
  return [...new Set([own, ...TYPE_WORDS.map((word) => `${word}-${stem}-*`)])];
}

/** The bucket's jobs that each glob matches. Unlike the poller's search, it needs no database. */
export function matchGlobs(
  bucket: Bucket,
  pathPrefix: string,
  globs: string[],
): Promise<{ glob: string; jobs: string[] }[]> {
  const search = async (glob: string): Promise<{ glob: string; jobs: string[] }> => {
    const names = await listJobs(bucket, pathPrefix, literalPrefix(glob));
    return { glob, jobs: names.filter(jobMatcher([glob])) };
  };
  return pMap(globs, search, { concurrency: SEARCHES_AT_ONCE });
}

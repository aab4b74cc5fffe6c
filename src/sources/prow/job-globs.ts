import pMap from 'p-map';
import { globMatcher } from '../globs.js';
import type { Bucket } from './bucket.js';
import { listJobs } from './listing.js';
import { literalPrefix } from './site.js';

const SEARCHES_AT_ONCE = 4;
const MAX_SEARCHES = 12;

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

/** The bucket's jobs that each glob matches. */
export function matchGlobs(
  bucket: Bucket,
  pathPrefix: string,
  globs: string[],
): Promise<{ glob: string; jobs: string[] }[]> {
  const search = async (glob: string): Promise<{ glob: string; jobs: string[] }> => {
    const names = await listJobs(bucket, pathPrefix, literalPrefix(glob));
    return { glob, jobs: [...names.keys()].filter(globMatcher([glob])) };
  };
  return pMap(globs, search, { concurrency: SEARCHES_AT_ONCE });
}

/** What every name that matches one of the globs starts with. Many globs share shorter prefixes, to save listings. */
function searchPrefixes(globs: string[]): string[] {
  let prefixes = globs.filter((glob) => !glob.startsWith('!')).map(literalPrefix);
  for (let length = Math.max(0, ...prefixes.map((prefix) => prefix.length)); ; length--) {
    const cut = [...new Set(prefixes.map((prefix) => prefix.slice(0, length)))];
    prefixes = cut.filter((prefix) => !cut.some((other) => other !== prefix && prefix.startsWith(other)));
    if (prefixes.length <= MAX_SEARCHES) return prefixes;
  }
}

/** At least the jobs that the globs match, each with the roots that have a folder of it. */
export async function searchJobs(bucket: Bucket, pathPrefix: string, globs: string[]): Promise<[string, string[]][]> {
  const search = async (prefix: string): Promise<[string, string[]][]> => [
    ...(await listJobs(bucket, pathPrefix, prefix)),
  ];
  return (await pMap(searchPrefixes(globs), search, { concurrency: SEARCHES_AT_ONCE })).flat();
}

import type { RepoConfig } from '../../config/config.js';
import { count } from '../../model/phrases.js';
import { WINDOW, WINDOW_DAYS } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { globMatcher } from '../../sources/globs.js';
import type { Bucket } from '../../sources/prow/bucket.js';
import { inspectRun } from '../../sources/prow/inspect-run.js';
import { matchGlobs } from '../../sources/prow/job-globs.js';
import { jobRoots } from '../../sources/prow/layout.js';
import { listRunsSince } from '../../sources/prow/listing.js';
import { bucketNameFor, ownerOf, type Site as ProwSite } from '../../sources/prow/site.js';
import { type Diagnostic, failed, note, ok } from './findings.js';

type Site = { config: ProwSite; bucket: Bucket; now: Instant };

const JOBS_TO_SAMPLE = 8;

/** Whether the bucket can be listed, and looks like Prow's. */
export async function checkBucket({ config, bucket }: Site): Promise<Diagnostic[]> {
  const roots = jobRoots(config.prow.path_prefix);
  for (const prefix of roots) {
    for await (const { prefixes } of bucket.list({ prefix, delimiter: '/' })) {
      if (prefixes.length > 0) return [ok(`${config.prow.bucket} can be listed, and holds runs`)];
    }
  }
  const mend = "Check prow.bucket and prow.path_prefix against a run's URL.";
  return [failed(`${config.prow.bucket} holds nothing under ${roots.join(', ')}`, mend)];
}

/** Reads recent runs until one proves to be the repo's: with a misspelt name, every run would be dropped in silence. */
async function checkOwnership({ config, bucket, now }: Site, repo: RepoConfig, jobs: string[]): Promise<Diagnostic> {
  const pathPrefix = config.prow.path_prefix;
  const step = Math.ceil(jobs.length / JOBS_TO_SAMPLE);
  const strangers = new Set<string>();
  for (const job of jobs.filter((_, index) => index % step === 0)) {
    const newest = (await listRunsSince({ bucket, roots: jobRoots(pathPrefix), job }, now - WINDOW, now)).runs.at(-1);
    const run = newest && (await inspectRun(bucket, { ...newest, job, bucket: bucketNameFor(config) }, pathPrefix));
    if (!run) continue;
    if (ownerOf(config, run.facts)?.repo === repo) return ok(`run ${newest.build} of ${job} tests ${repo.repo}`);
    strangers.add(run.facts.repo ?? 'no repository');
  }
  if (strangers.size === 0) {
    const what = `the sampled jobs of ${repo.repo} have not run in ${WINDOW_DAYS} days`;
    return note(what, 'Polling looks no further back; "flakehound backfill --since TIME" does.');
  }
  const what = `the sampled runs test ${[...strangers].join(', ')}, not ${repo.repo}, and would be dropped`;
  return failed(
    what,
    `Correct the repo's name or its jobs. If it was renamed, give its new name, and "former_names: [${repo.repo}]".`,
  );
}

/** Whether the repo's globs find jobs, and their runs are the repo's. */
export async function checkJobs(site: Site, repo: RepoConfig): Promise<Diagnostic[]> {
  if (repo.jobs.length === 0) {
    const what = `${repo.repo} lists no jobs, so only runs that an event names are read`;
    return [note(what, 'Add jobs to have them polled; periodic and batch jobs send no webhook.')];
  }
  const globs = repo.jobs.filter((glob) => !glob.startsWith('!'));
  const matches = await matchGlobs(site.bucket, site.config.prow.path_prefix, globs);
  const jobs = [...new Set(matches.flatMap((match) => match.jobs))].filter(globMatcher(repo.jobs));
  if (jobs.length === 0) {
    const mend = 'Correct its jobs; "flakehound init --print PROW_URL" suggests globs from the URL of a run.';
    return [failed(`no job in the bucket matches ${repo.jobs.join(', ')}`, mend)];
  }
  return [
    ok(`${repo.repo} has ${count(jobs.length, 'job')}`),
    ...matches
      .filter((match) => match.jobs.length === 0)
      .map(({ glob }) => note(`no job matches ${glob}`, 'Check its spelling, unless such a job is yet to run.')),
    await checkOwnership(site, repo, jobs),
  ];
}

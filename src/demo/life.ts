import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { HOUR, type Instant } from '../model/time.js';
import { ingestDue } from '../tasks/backfill.js';
import { explainRepos } from '../tasks/explain/index.js';
import { acceptRun } from '../tasks/intake.js';
import { judgeDirty, markStale } from '../tasks/judge.js';
import { syncIssues } from '../tasks/sync-issues.js';
import { memoryForge } from './memory-forge.js';
import { type MemoryRepos, memoryRepos } from './memory-repos.js';
import { REPO } from './project.js';
import type { SampleRun } from './sample-history.js';
import { plannedRuns } from './schedule.js';

/** The first comes back, the second holds, and the third never reaches the release branch. */
const FIXES = [
  { test: 'should resume an upload', hoursAgo: 228, pull: 1429 },
  { test: 'should skip ticks while paused', hoursAgo: 212, pull: 1435 },
  { test: 'should release its lock', hoursAgo: 188, pull: 1444 },
];
const FIRST_COMMIT = '0'.repeat(40);
const REPORT = {
  title: '[Flaky test] Schedule controller should record the last successful backup',
  body: 'It failed once on my PR, and passed on its retry.',
  labels: ['kind/flake'],
};

function basesOf(branch: string, newerThan = Number.POSITIVE_INFINITY): string[] {
  const runs = plannedRuns().filter(
    ({ job, hoursAgo, pull }) => job.branch === branch && hoursAgo < newerThan && (pull?.attempt ?? 1) === 1,
  );
  return [...new Set(runs.map(({ base }) => base))];
}

/**
 * Lives through the sample that ends at `end`, up to its last 12 hours, in file mode and with a tracker in memory.
 * Returns that tracker, and the runs that are still to come.
 */
export async function liveThrough(
  service: Context,
  runs: SampleRun[],
  end: Instant,
): Promise<{ tracker: MemoryRepos; rest: SampleRun[] }> {
  let now = end - 300 * HOUR;
  let rest = runs;
  const tracker = memoryRepos(() => now);
  const repos = service.config.repos.map((each): RepoConfig => ({ ...each, issues: { ...each.issues, mode: 'file' } }));
  const context = { ...service, config: { ...service.config, repos }, forge: memoryForge(tracker), now: () => now };
  for (const branch of ['main', 'release-0.8']) tracker.addCommits(FIRST_COMMIT, ...basesOf(branch));
  tracker.openIssue(REPO, REPORT);

  async function advanceTo(hoursAgo: number): Promise<void> {
    now = end - hoursAgo * HOUR;
    // A run that started in the last hour may not have finished yet.
    for (const { url } of rest.filter(({ startedAt }) => startedAt < now - HOUR)) await acceptRun(context, url);
    rest = rest.filter(({ startedAt }) => startedAt >= now - HOUR);
    await ingestDue(context);
    await markStale(context, REPO);
    await judgeDirty(context, REPO);
    await explainRepos(context);
    for (const repo of repos) {
      const { error } = await syncIssues(context, repo, { wait: async () => {} });
      if (error) throw new Error(error);
    }
  }

  for (const { test, hoursAgo, pull } of FIXES) {
    await advanceTo(hoursAgo);
    const issue = tracker.issues(REPO).find(({ title }) => title.includes(test));
    const commit = basesOf('main', hoursAgo)[1];
    if (!issue || !commit) throw new Error(`no issue was filed for "${test}"`);
    tracker.closeIssue(REPO, issue.number, { commit, pull });
  }
  for (const hoursAgo of [100, 12]) await advanceTo(hoursAgo);
  return { tracker, rest };
}

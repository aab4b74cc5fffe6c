import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import type { RunSource } from '../model/source.js';
import { HOUR, type Instant, SECOND } from '../model/time.js';
import { syncOnce } from '../tasks/sync.js';
import { memoryForge } from './memory-forge.js';
import { type MemoryRepos, memoryRepos } from './memory-repos.js';
import { REPO } from './project.js';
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

/** Lists a run only an hour after its start, by when it has finished. With no cursor, a later listing finds the rest. */
function withoutFuture(source: RunSource): RunSource {
  return {
    ...source,
    async list(feed, request) {
      const { runs } = await source.list(feed, request);
      return { runs: runs.filter(({ startedAt }) => (startedAt ?? 0) < request.now - HOUR), cursor: null };
    },
  };
}

async function sync(context: Context): Promise<void> {
  const { errors } = await syncOnce(context);
  if (errors.length > 0) throw new Error(errors.join('\n'));
}

/**
 * Lives through the sample that ends at `end`, and returns its tracker, which is in memory. It files there until 12 hours
 * before the end, and then goes by the configuration.
 */
export async function liveThrough(service: Omit<Context, 'forge'>, end: Instant): Promise<MemoryRepos> {
  let now = end - 300 * HOUR;
  // A second passes with each write, so that the writer need not pause.
  const tracker = memoryRepos(() => {
    now += SECOND;
    return now;
  });
  const forge = memoryForge(tracker);
  const repos = service.config.repos.map((each): RepoConfig => ({ ...each, issues: { ...each.issues, mode: 'file' } }));
  const sources = service.sources.map(withoutFuture);
  const past = { ...service, config: { ...service.config, repos, public: true }, sources, forge, now: () => now };
  for (const branch of ['main', 'release-0.8']) tracker.addCommits(FIRST_COMMIT, ...basesOf(branch));
  tracker.openIssue(REPO, REPORT);

  function advanceTo(hoursAgo: number): Promise<void> {
    now = end - hoursAgo * HOUR;
    return sync(past);
  }

  for (const { test, hoursAgo, pull } of FIXES) {
    await advanceTo(hoursAgo);
    const issue = tracker.issues(REPO).find(({ title }) => title.includes(test));
    const commit = basesOf('main', hoursAgo)[1];
    if (!issue || !commit) throw new Error(`no issue was filed for "${test}"`);
    tracker.closeIssue(REPO, issue.number, { commit, pull });
  }
  for (const hoursAgo of [100, 12]) await advanceTo(hoursAgo);
  await sync({ ...service, forge });
  return tracker;
}

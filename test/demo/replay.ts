import { parseConfig } from '../../src/config/config.js';
import { BUCKET, REPO } from '../../src/demo/project.js';
import { sampleHistory } from '../../src/demo/sample-history.js';
import { plannedRuns } from '../../src/demo/schedule.js';
import { HOUR } from '../../src/model/time.js';
import type { Db } from '../../src/store/db.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { judgeDirty, markStale } from '../../src/tasks/judge.js';
import { discoverJobs, pollJob } from '../../src/tasks/poll.js';
import { syncIssues } from '../../src/tasks/sync-issues.js';
import { testContext } from '../support/context.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { memoryBucket } from '../support/memory-bucket.js';

/** The demo's history that ends at `end`, fed to the real ingest and judge on a clock that `advanceTo` moves. */
export function replayDemo(db: Db, end: number) {
  const { configText, runs } = sampleHistory(end);
  const waiting = plannedRuns().map((planned, index) => ({ ...planned, ...runs[index] }));
  const bucket = memoryBucket();
  let now = end;
  const context = testContext({ db, bucket, config: parseConfig(configText(`gs://${BUCKET}`)), now: () => now });

  async function advanceTo(hoursAgo: number) {
    now = end - hoursAgo * HOUR;
    // A run that started in the last hour may not have finished yet.
    while (waiting.length > 0 && (hoursAgo === 0 || waiting[0].hoursAgo > hoursAgo + 1)) {
      const [run] = waiting.splice(0, 1);
      bucket.put(run.objects);
      const result = await ingestRun(context, (await acceptRun(context, run.url)).id);
      if (result.outcome !== 'ingested') throw new Error(`${run.url} was not ingested: ${result.reason}`);
    }
    await markStale(context, REPO);
    await judgeDirty(context, REPO);
  }
  return { context, advanceTo };
}

const FIXES = [
  { test: 'should resume an upload', hoursAgo: 228, pull: 1429 },
  { test: 'should skip ticks while paused', hoursAgo: 212, pull: 1435 },
  { test: 'should release its lock', hoursAgo: 188, pull: 1444 },
];

function basesOf(branch: string, newerThan = Number.POSITIVE_INFINITY) {
  const runs = plannedRuns().filter(
    ({ job, hoursAgo, pull }) => job.branch === branch && hoursAgo < newerThan && (pull?.attempt ?? 1) === 1,
  );
  return [...new Set(runs.map(({ base }) => base))];
}

/** The same history with issues filed on a fake GitHub, three of which get a fix. The last day's are left unfiled. */
export async function replayDemoWithIssues(db: Db, end: number) {
  const { context, advanceTo } = replayDemo(db, end);
  const github = await startFakeGitHub({ now: context.now });
  const [repo] = context.config.repos;
  Object.assign(context.env, github.env);
  repo.issues.mode = 'file';
  github.addCommits('0'.repeat(40), ...basesOf('main'));
  github.addCommits('0'.repeat(40), ...basesOf('release-0.8'));

  async function sync() {
    const { error } = await syncIssues(context, repo, { wait: async () => {} });
    if (error) throw new Error(error);
  }
  try {
    await advanceTo(232);
    await sync();
    for (const { test, hoursAgo, pull } of FIXES) {
      await advanceTo(hoursAgo);
      await sync();
      const issue = github.issues(REPO).find(({ title }) => title.includes(test));
      if (!issue) throw new Error(`no issue was filed for "${test}"`);
      github.closeIssue(REPO, issue.number, { commit: basesOf('main', hoursAgo)[1], pull });
    }
    for (const hoursAgo of [120, 30, 12]) {
      await advanceTo(hoursAgo);
      await sync();
    }
    repo.issues.max_per_day = 0;
    await advanceTo(0);
    await sync();
    for (const job of await discoverJobs(context)) await pollJob(context, job);
  } finally {
    await github.close();
  }
  return { ...context, issues: github.issues(REPO) };
}

import { plainText } from '../advice/document.js';
import { summariseFix } from '../advice/pull-fixes.js';
import type { RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import type { RunSource } from '../model/source.js';
import { HOUR, type Instant, SECOND } from '../model/time.js';
import { syncOnce } from '../tasks/sync.js';
import { checkOfPull } from '../views/check.js';
import { quarantine } from '../views/quarantine.js';
import { memoryForge } from './memory-forge.js';
import { type MemoryRepos, memoryRepos } from './memory-repos.js';
import { REPO } from './project.js';
import { plannedRuns } from './schedule.js';
import { PULL_WITH_BOTH, QUARANTINE } from './troubles.js';

/** `story` tells what became of the quarantined flake, with the service's own answers at each step. */
export type Life = { tracker: MemoryRepos; story: string[] };

const PRESUBMIT = 'pull-tugboat-integration-main';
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
export async function liveThrough(service: Omit<Context, 'forge'>, end: Instant): Promise<Life> {
  let now = end - 300 * HOUR;
  // A second passes with each write, so that the writer need not pause.
  const tracker = memoryRepos(() => {
    now += SECOND;
    return now;
  });
  const forge = memoryForge(tracker);
  const repos = service.config.repos.map(
    (each): RepoConfig => ({ ...each, issues: { ...each.issues, mode: 'file', board: true } }),
  );
  const sources = service.sources.map(withoutFuture);
  const past = { ...service, config: { ...service.config, repos, public: true }, sources, forge, now: () => now };
  for (const branch of ['main', 'release-0.8']) tracker.addCommits(FIRST_COMMIT, ...basesOf(branch));
  tracker.openIssue(REPO, REPORT);

  function advanceTo(hoursAgo: number): Promise<void> {
    now = end - hoursAgo * HOUR;
    return sync(past);
  }

  function issueOf(test: string): number {
    const issue = tracker.issues(REPO).find(({ title }) => title.includes(test));
    if (!issue) throw new Error(`no issue was filed for "${test}"`);
    return issue.number;
  }

  /** Merges a fix now, and returns its commit. */
  function closeAsFixed(test: string, pull: number): string {
    const commit = basesOf('main', Math.ceil((end - now) / HOUR))[1];
    if (!commit) throw new Error(`nothing was merged after PR ${pull}`);
    tracker.closeIssue(REPO, issueOf(test), { commit, pull });
    return commit;
  }

  const patternFor = async (context: Context, pr: number): Promise<string> =>
    (await quarantine(context, { repo: REPO, job: PRESUBMIT, pr })).skip;

  await advanceTo(QUARANTINE.fromHoursAgo);
  // This one comes back.
  closeAsFixed('should resume an upload', 1429);
  const { test, fixPull } = QUARANTINE;
  const number = issueOf(test);
  tracker.editIssue(REPO, number, { labels: ['kind/flake', 'flake/quarantined'], assignees: ['maintainer'] });
  tracker.openIssue(
    REPO,
    { title: 'Drop ticks while paused', body: `Fixes #${number}`, pull: { base: 'main' } },
    fixPull,
  );

  await advanceTo(212);
  const { fixes } = await checkOfPull(past, REPO, fixPull);
  const story = [
    `It was filed as #${number}, and a maintainer labelled it flake/quarantined.`,
    `PRs were told to skip ${await patternFor(past, PULL_WITH_BOTH)}`,
    `PR ${fixPull} cited the issue, so its pattern was ${await patternFor(past, fixPull)}, which skips nothing. ${fixes.map((fix) => plainText(summariseFix(fix))).join(' ')}`,
  ];
  tracker.mergePull(REPO, fixPull, closeAsFixed(test, fixPull));

  await advanceTo(188);
  // This one never reaches the release branch.
  closeAsFixed('should release its lock', 1444);
  for (const hoursAgo of [QUARANTINE.toHoursAgo, 12]) await advanceTo(hoursAgo);
  const present = { ...service, forge };
  await sync(present);
  const comment = tracker.issue(REPO, number).comments.at(-1)?.body ?? '';
  story.push(
    `The PR merged. Days later, Flakehound wrote on the issue: ${comment.replace(/^<!--.*\n/, '').replace(/\[(.*?)\]\(\S+?\)/g, '$1')}`,
    `The skip pattern is now ${await patternFor(present, PULL_WITH_BOTH)}`,
  );
  return { tracker, story };
}

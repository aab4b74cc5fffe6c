import picomatch from 'picomatch';
import type { Pull, RunRef } from '../../model/run.js';
import { MINUTE } from '../../model/time.js';
import type { ActionsApi } from './api.js';
import type { PullRequest, WorkflowRun } from './shapes.js';

/** For a PR, `base` is null: only a job's log can tell it. */
export type TestedCode = Pick<RunRef, 'type' | 'branch' | 'base' | 'pulls'>;

/** Others, such as `issue_comment` and `workflow_dispatch`, name the default branch but may check out anything. */
const TELLING_EVENTS = ['push', 'schedule', 'pull_request', 'pull_request_target', 'merge_group'];
const MERGE_QUEUE = /^gh-readonly-queue\/(.+)\/pr-(\d{1,9})-([0-9a-f]+)$/;

export const tellsWhatItTests = ({ event }: WorkflowRun): boolean => TELLING_EVENTS.includes(event);

/** One branch, such as a fork's `main`, can be the head of many PRs in turn. */
export function pullOf(run: WorkflowRun, pulls: PullRequest[]): PullRequest | undefined {
  const wasOpen = ({ createdAt, closedAt }: PullRequest): boolean =>
    (createdAt ?? 0) <= run.createdAt + MINUTE && (closedAt === null || closedAt >= run.createdAt);
  const fit = (pull: PullRequest): number => 2 * Number(wasOpen(pull)) + Number(pull.headSha === run.headSha);
  return pulls.filter((pull) => fit(pull) > 0).sort((a, b) => fit(b) - fit(a) || b.number - a.number)[0];
}

const STRANGERS = ['NONE', 'FIRST_TIMER', 'FIRST_TIME_CONTRIBUTOR'];

/** Any member of an organisation is a `MEMBER`, so where GitHub does not tell the permission, that is not enough. */
async function authorCanPush(api: ActionsApi, { author, association, headRepo }: PullRequest): Promise<boolean> {
  // What a bot proposes, such as a dependency's new version, is somebody else's code.
  if (!author || author.endsWith('[bot]')) return false;
  if (association === 'OWNER' || headRepo === api.repo.toLowerCase()) return true;
  if (STRANGERS.includes(association ?? '')) return false;
  return (await api.canPush(author)) ?? association === 'COLLABORATOR';
}

async function authorshipOf(api: ActionsApi, pull: PullRequest | null): Promise<Pick<Pull, 'author' | 'canPush'>> {
  if (!pull?.author) return {};
  return { author: pull.author, ...((await authorCanPush(api, pull)) && { canPush: true }) };
}

function circumstancesOf(
  api: ActionsApi,
  { event, headRepo }: WorkflowRun,
  { author }: PullRequest,
): Pick<Pull, 'isHeadAlone' | 'lacksSecrets'> {
  const isOutsider = headRepo !== api.repo.toLowerCase() || author === 'dependabot[bot]';
  return {
    ...(event === 'push' && { isHeadAlone: true }),
    ...(isOutsider && event !== 'pull_request_target' && { lacksSecrets: true }),
  };
}

/** Null for code that is neither merged nor a PR's, such as a tag or a private branch. `branches` are merged code. */
export async function testedCode(api: ActionsApi, run: WorkflowRun, branches: string[]): Promise<TestedCode | null> {
  const { event, headSha: sha, headBranch: branch } = run;
  if (!tellsWhatItTests(run) || branch === null) return null;
  const [, target, queued, base] = (['merge_group', 'push'].includes(event) && MERGE_QUEUE.exec(branch)) || [];
  if (target && base) {
    const number = Number(queued);
    // The queue's commit also holds the PRs ahead, so it stands in for the head: only a re-run tests the same code.
    return {
      type: 'batch',
      branch: target,
      base,
      pulls: [{ number, sha, ...(await authorshipOf(api, await api.pull(number))) }],
    };
  }
  if (event === 'schedule') return { type: 'periodic', branch, base: sha, pulls: [] };
  const merged: TestedCode | null = event === 'push' ? { type: 'postsubmit', branch, base: sha, pulls: [] } : null;
  if (merged && (branches.includes(branch) || branch === (await api.repository()).defaultBranch)) return merged;
  // A glob also matches branches that were only named so, and a PR from one shows that it is not merged.
  const pull = pullOf(run, await api.pullsFrom(run));
  if (!pull) return picomatch.isMatch(branch, branches) ? merged : null;
  const tested = { number: pull.number, sha, ...(await authorshipOf(api, pull)), ...circumstancesOf(api, run, pull) };
  return { type: 'presubmit', branch: pull.branch, base: null, pulls: [tested] };
}

import picomatch from 'picomatch';
import type { RunRef } from '../../model/run.js';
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

/** Null for code that is neither merged nor a PR's, such as a tag or a private branch. `branches` are merged code. */
export async function testedCode(api: ActionsApi, run: WorkflowRun, branches: string[]): Promise<TestedCode | null> {
  const { event, headSha: sha, headBranch: branch } = run;
  if (!tellsWhatItTests(run) || branch === null) return null;
  const [, target, number, base] = (['merge_group', 'push'].includes(event) && MERGE_QUEUE.exec(branch)) || [];
  // The queue's commit also holds the PRs ahead, so it stands in for the head: only a re-run tests the same code.
  if (target && base) return { type: 'batch', branch: target, base, pulls: [{ number: Number(number), sha }] };
  if (event === 'schedule') return { type: 'periodic', branch, base: sha, pulls: [] };
  if (event === 'push' && (picomatch.isMatch(branch, branches) || branch === (await api.repository()).defaultBranch)) {
    return { type: 'postsubmit', branch, base: sha, pulls: [] };
  }
  const pull = pullOf(run, await api.pullsFrom(run));
  if (!pull) return null;
  const pulls = [{ number: pull.number, sha, ...(pull.author && { author: pull.author }) }];
  return { type: 'presubmit', branch: pull.branch, base: null, pulls };
}

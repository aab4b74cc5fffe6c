import type { PullFix } from '../advice/pull-fixes.js';
import type { Context } from '../context.js';
import { issueKey } from '../issues/references.js';
import { storyOf } from '../issues/text/story.js';
import { horizonOf } from '../judge/execution.js';
import type { PullHead } from '../judge/pull-progress.js';
import { PULL_FIX_STATES, progressOnPull } from '../judge/pull-progress.js';
import { firstOfEach } from '../model/group-by.js';
import { JUDGEMENT_DETAILS } from '../model/judgement.js';
import type { RunRef } from '../model/run.js';
import type { Rerun } from '../model/source.js';
import { sourceOf } from '../model/source.js';
import { loadExecutionsOfPull } from '../store/flakes/executions.js';
import { loadReport } from '../store/flakes/reports.js';
import { flakeIdsOfIssues } from '../store/queries/check.js';
import { findRecordedRun } from '../store/runs/record.js';
import { findPull } from '../store/tracker/pulls.js';
import { knownFlakes } from './coverage.js';
import type { Repo } from './repo.js';

/** The worst this many. Anyone can open a PR that cites every issue. */
const MAX_FLAKES = 5;

/** Another PR's run tells which comment starts its job, whereas a command would run that PR again. */
async function rerunOf({ db, sources }: Context, run: RunRef, pull: number): Promise<Rerun[]> {
  const stored = await findRecordedRun(db, run.id);
  const rerun = sourceOf(sources, run).rerun(run, stored?.rerunCommand ?? null, { evenIfGreen: true });
  return rerun.kind === 'comment' || stored?.pr === pull ? [rerun] : [];
}

/** How an open PR stands with each flake whose issue it cites, as of the last sync. */
export async function fixesOfPull(context: Context, repo: Repo, head: PullHead): Promise<PullFix[]> {
  const { db, now } = context;
  const pull = await findPull(db, repo.id, head.number);
  if (!pull || pull.closedAt !== null || pull.cites.length === 0) return [];
  const flakes = await knownFlakes(
    context,
    await flakeIdsOfIssues(db, repo.id, repo.tracker, pull.cites),
    JUDGEMENT_DETAILS,
  );
  const fixes: PullFix[] = [];
  for (const flake of flakes.values()) {
    const linked = flake.issue;
    // One that was over before the PR is only its background.
    const wasOver = flake.stage === 'done' && (linked?.closedAt ?? Infinity) < pull.createdAt;
    if (!linked || wasOver || fixes.length === MAX_FLAKES) continue;
    const period = { from: horizonOf(flake.lastSeen, now()), at: now() };
    const progress = progressOnPull(flake, await loadExecutionsOfPull(db, flake, period, head.number), head);
    const report = await loadReport(db, flake.id, flake);
    const reruns = await Promise.all(progress.counting.map((run) => rerunOf(context, run, head.number)));
    fixes.push({
      ...{ ...progress, issue: linked, flakeId: flake.id, story: report && storyOf(report) },
      reruns: firstOfEach(reruns.flat(), ({ text }) => text),
    });
  }
  // An issue that covers several flakes is as far as the one that is least far.
  const place = ({ state }: PullFix): number => PULL_FIX_STATES.indexOf(state);
  fixes.sort((a, b) => place(a) - place(b) || (b.missing ?? 0) - (a.missing ?? 0));
  return firstOfEach(fixes, ({ issue }) => issueKey(issue));
}

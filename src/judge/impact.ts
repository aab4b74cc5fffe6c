import { firstOfEach, groupBy } from '../model/group-by.js';
import type { AttributedRun, Attribution, Judgement, Verdict } from '../model/judgement.js';
import { WINDOW } from '../model/thresholds.js';
import { DAY, type Instant, MINUTE } from '../model/time.js';
import { type Execution, failed, pullOf } from './execution.js';
import { sum } from './rates.js';

/** Each verdict has a band of 100 ranks to itself. */
const BANDS: Record<Verdict, number> = { resolved: 0, suspect: 100, flaky: 200, broken: 300 };
/** The harm that reaches the middle of a band. */
const MIDDLING_HARM = 10;
const HALF_LIFE = 7 * DAY;

type Judged = Pick<Judgement, 'verdict' | 'resolution' | 'attributions'>;

/** Whether any of its failures is shown not to come from the change under test. */
export const isReal = ({ verdict, attributions }: Judged): boolean =>
  verdict !== 'suspect' && attributions.proven + attributions.breakage > 0;

/** Whether the verdict is about a flake, and so not about any breakage that it has also had. */
export const isAboutFlake = ({ verdict, resolution }: Omit<Judged, 'attributions'>): boolean =>
  verdict === 'flaky' || resolution?.kind === 'passes';

/** Whether a failure counts toward its flake's rate and cost. A suspect's all do, since they are all that it has. */
export function isCounted(judged: Judged, attribution: Attribution | undefined): boolean {
  if (!isReal(judged)) return true;
  return attribution !== 'own' && !(attribution === 'breakage' && isAboutFlake(judged));
}

/** `retests` counts the runs of PRs that were lost, and `minutesLost` the length of all that were. */
export type Cost = { retests: number; prsBlocked: number; minutesLost: number };

/** What these failures cost. A retry costs nothing, and a run that several flakes failed is lost once. */
export function costOf(failures: readonly Pick<AttributedRun, 'run' | 'status'>[]): Cost {
  const red = failures.filter(({ status }) => status === 'failed');
  const lost = firstOfEach(red, ({ run }) => run.id).map(({ run }) => run);
  return {
    retests: lost.filter(({ pulls }) => pulls.length > 0).length,
    prsBlocked: new Set(lost.flatMap((run) => pullOf({ run }) ?? [])).size,
    minutesLost: Math.round(sum(lost.map(({ startedAt, finishedAt }) => Math.max(0, finishedAt - startedAt))) / MINUTE),
  };
}

/** Those of a flake's failures that its cost is made of. */
export function costlyAmong<Failure extends AttributedRun>(judged: Judged, failures: readonly Failure[]): Failure[] {
  return isReal(judged) ? failures.filter(({ attribution }) => isCounted(judged, attribution)) : [];
}

/** A red presubmit or batch holds someone up, a red periodic only hides other failures, and a retry costs little. */
function harmOf(failure: Execution, at: Instant): number {
  const weight = failure.run.pulls.length > 0 ? 1 : 0.5;
  return (failed(failure) ? weight : 0.2) * 0.5 ** ((at - failure.run.startedAt) / HALF_LIFE);
}

/** The share of a steady flake's harm that it does in this much of the latest time. */
const shareOfHarm = (time: number): number => 1 - 0.5 ** (time / HALF_LIFE);

/**
 * A PR counts once, by its worst failure. A flake that began lately is ranked by what it would do in a whole window at its
 * pace, which takes a day to tell.
 */
export function rankOf(verdict: Verdict, failures: readonly Execution[], at: Instant, since: Instant | null): number {
  const toWindow = since === null ? 1 : shareOfHarm(WINDOW) / shareOfHarm(Math.max(at - since, DAY));
  const groups = [...groupBy(failures, (failure) => pullOf(failure) ?? failure).values()];
  const harm = toWindow * sum(groups.map((group) => Math.max(...group.map((failure) => harmOf(failure, at)))));
  return Math.round((BANDS[verdict] + (100 * harm) / (harm + MIDDLING_HARM)) * 1000) / 1000;
}

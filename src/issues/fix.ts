import { hasGoneQuiet } from '../judge/progress.js';
import type { BriefJudgement } from '../model/judgement.js';
import { count, day, listOf } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import { DAY } from '../model/time.js';
import type { SinceClosing } from './coverage.js';

export const FIX_STATES = ['failed', 'needs-backport', 'held', 'waiting'] as const;

/** Did the fix work? */
export type FixOutcome = {
  state: (typeof FIX_STATES)[number];
  title: string;
  detail: string;
  commit: string;
  pull: number | null;
  at: Instant;
  /** When the run that proved it ended. Null unless it has held. */
  heldAt: Instant | null;
  /** Newest first. */
  failedWithFix: RunRef[];
  needsBackport: string[];
  /** Those on which a run is known to have had the fix. */
  branches: (string | null)[];
  /** Runs that held the fix and passed the test, since it last failed on such code, and how many it takes. */
  cleanRuns: number;
  neededRuns: number | null;
  /** At the pace of the clean runs so far. Null once it is resolved. */
  daysLeft: number | null;
};

const NUMBERS = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine'];

function describeRuns({
  cleanRuns,
  neededRuns,
  daysLeft,
}: Pick<FixOutcome, 'cleanRuns' | 'neededRuns' | 'daysLeft'>): string {
  if (neededRuns === null) return `Clean runs with the fix: ${cleanRuns}. Its rate before is not known.`;
  const wait =
    daysLeft === null ? '' : `; about ${NUMBERS[daysLeft - 1] ?? daysLeft} more day${daysLeft > 1 ? 's' : ''}`;
  if (cleanRuns < neededRuns) return `Clean runs with the fix: ${cleanRuns} of ${neededRuns}${wait}.`;
  return `It has passed ${count(cleanRuns, 'run')} with the fix. It takes ${neededRuns} to rule out luck.`;
}

/** Puts a flake's progress and its coverage together. Null unless a commit closed one of its issues. */
export function fixOutcome(judgement: BriefJudgement, since: SinceClosing, now: Instant): FixOutcome | null {
  const { verdict, resolution, progress, lastSeen, unwatchedSince } = judgement;
  const { fix, failuresSince, recurredAt, unported, isInDoubt } = since;
  if (!fix) return null;
  const withFix = progress.withFix?.commit === fix.commit ? progress.withFix : null;
  const [cleanRuns, neededRuns] = [withFix?.passes ?? 0, (withFix ?? progress).needed];
  const missing = verdict === 'resolved' ? 0 : (neededRuns ?? 0) - cleanRuns;
  const daysLeft =
    withFix && missing > 0 && cleanRuns > 0 ? Math.ceil((missing * (now - withFix.since)) / DAY / cleanRuns) : null;
  const needsBackport = unported.flatMap(({ branch }) => branch ?? []);
  const runs = describeRuns({ cleanRuns, neededRuns, daysLeft });
  const as = (state: FixOutcome['state'], title: string, detail: string): FixOutcome => ({
    ...{ state, title, detail, needsBackport, cleanRuns, neededRuns, daysLeft },
    heldAt: state === 'held' ? (withFix?.provenAt ?? fix.at) : null,
    ...{
      commit: fix.commit,
      pull: fix.pull,
      at: fix.at,
      failedWithFix: failuresSince,
      branches: withFix?.branches ?? [],
    },
  });

  if (recurredAt !== null) {
    const title = verdict === 'resolved' ? 'It came back, then went quiet' : 'The fix did not hold';
    return as('failed', title, `It has failed on code that has the fix, and was last seen on ${day(lastSeen)}.`);
  }
  if (needsBackport.length > 0)
    return as(
      'needs-backport',
      'The fix needs a backport',
      `It still fails on ${listOf(needsBackport, 5)}, where the fix is missing. ${runs}`,
    );
  const hasPassed = (resolution?.kind === 'passes' || resolution?.kind === 'breakage-ended') && cleanRuns > 0;
  if (hasPassed && hasGoneQuiet(judgement, now) === 'yes')
    return as('held', 'The fix worked', `In all, it has passed ${count(cleanRuns, 'run')} with the fix.`);
  const doubt =
    (isInDoubt && `It failed again on ${day(lastSeen)}, but nothing proves a flake on code that has the fix.`) ||
    ((unwatchedSince !== null || progress.hasGap) && 'Some runs of its jobs have not been read.');
  if (doubt) return as('waiting', 'Not known yet whether the fix worked', `${doubt} ${runs}`);
  if (verdict !== 'broken' && neededRuns !== null && cleanRuns >= neededRuns) return as('held', 'The fix worked', runs);
  if (verdict !== 'resolved') return as('waiting', 'The fix holds so far', runs);
  return as(
    'waiting',
    'It has stopped, but the fix is not proven',
    `Runs that are known to have had the fix and passed: ${cleanRuns}.`,
  );
}

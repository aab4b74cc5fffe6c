import { suspectCommits } from '../../judge/suspect-commits.js';
import type { Background, ExplainedOnset } from '../../model/explanation.js';
import type { Judgement } from '../../model/judgement.js';
import type { CommitRange } from '../../model/links.js';
import { clauses, count, day } from '../../model/phrases.js';
import { DAY } from '../../model/time.js';

export type ShownOnset = ExplainedOnset & { range: CommitRange | null };

/** The judgement's onset, with what was looked up about it. A background may be of an earlier judgement. */
export function onsetToShow(
  judgement: Pick<Judgement, 'onset' | 'pointsToInfrastructure'>,
  background: Background | null | undefined,
): ShownOnset | null {
  const { onset } = judgement;
  if (!onset) return null;
  const stored = background?.onset;
  const known =
    stored?.firstFailure.id === onset.firstFailure.id && stored.quietBase === onset.quietBase ? stored : null;
  const range = suspectCommits(judgement);
  return { ...onset, range, firstRanAt: known?.firstRanAt ?? null, commits: (range && known?.commits) ?? null };
}

/** "It began on 2026-05-19, 3 days after the test first ran, after 120 passes in a row." */
export function onsetInWords({ firstFailure: { startedAt }, firstRanAt, passesBefore }: ExplainedOnset): string {
  const days = firstRanAt === null ? null : Math.round((startedAt - firstRanAt) / DAY);
  const age =
    days === 0 ? 'within a day of when the test first ran' : days && `${count(days, 'day')} after the test first ran`;
  return `${clauses(`It began on ${day(startedAt)}`, age || null, `after ${count(passesBefore, 'pass')} in a row`)}.`;
}

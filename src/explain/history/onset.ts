import type { Onset } from '../../model/explanation.js';
import { isCommit } from '../../model/links.js';
import { clauses, count, day } from '../../model/phrases.js';
import { DAY } from '../../model/time.js';

/** "It first failed on 2026-05-19, 3 days after the test first ran, after 12 passes." */
export function onsetInWords({
  firstFailure: { startedAt },
  firstRanAt,
  passesBefore,
}: Pick<Onset, 'firstRanAt' | 'passesBefore'> & { firstFailure: { startedAt: number } }): string {
  const days = firstRanAt === null ? null : Math.round((startedAt - firstRanAt) / DAY);
  const age =
    days === 0 ? 'within a day of when the test first ran' : days && `${count(days, 'day')} after the test first ran`;
  const passes = passesBefore > 0 && `after ${count(passesBefore, 'pass')} on record`;
  return `${clauses(`It first failed on ${day(startedAt)}`, age || null, passes)}.`;
}

/** The commits from the last quiet base to the first failure's. Null unless both are known. */
export function compareUrl(repo: string, { quietBase, firstFailure: { base } }: Onset): string | null {
  return isCommit(quietBase) && isCommit(base) ? `https://github.com/${repo}/compare/${quietBase}...${base}` : null;
}

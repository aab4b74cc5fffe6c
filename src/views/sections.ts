import type { Context } from '../context.js';
import type { IssueLink } from '../model/issue.js';
import { DAY } from '../model/time.js';
import { liveFlakesWithEndings } from '../store/queries/endings.js';
import type { Scope } from '../store/queries/filters.js';
import type { FlakeSort, FlakeSubset } from '../store/queries/flakes.js';
import { knownFlakes } from './coverage.js';

/** The morning page's sections. `worst` and `other` split the flaky ones between them, so that none is left out. */
export const SECTIONS = ['broken', 'new', 'recurred', 'needsBackport', 'worst', 'other', 'quiet'] as const;
export type SectionName = (typeof SECTIONS)[number];

/** Long enough for Monday morning to show the weekend. */
export const NEW_FOR_DAYS = 3;

export const SECTION_SORTS: Record<SectionName, FlakeSort> = {
  broken: 'rank',
  new: 'firstSeen',
  recurred: 'rank',
  needsBackport: 'rank',
  worst: 'prsBlocked',
  other: 'rank',
  quiet: 'lastSeen',
};

/**
 * Gives each section's flakes. The page and the list of flakes both ask here, so a section's count is that of the list
 * that it opens. Two sections go by the flakes whose issues have ended, and those are loaded once.
 */
export function subsetsOf(context: Context, scope: Scope): (section: SectionName) => Promise<FlakeSubset> {
  let ended: ReturnType<typeof knownFlakes<never>> | undefined;
  async function endedThat(isWanted: (issue: IssueLink) => boolean): Promise<FlakeSubset> {
    ended ??= liveFlakesWithEndings(context.db, scope).then((ids) => knownFlakes(context, ids));
    const ids = [...(await ended).values()].flatMap(({ id, issue }) => (issue && isWanted(issue) ? id : []));
    return { verdict: ['broken', 'flaky', 'suspect'], ids };
  }
  return async (section) => {
    switch (section) {
      case 'broken':
        return { verdict: ['broken'] };
      case 'new':
        return { verdict: ['flaky'], firstSeenSince: context.now() - NEW_FOR_DAYS * DAY };
      case 'recurred':
        return endedThat(({ recurredAt }) => recurredAt !== null);
      case 'needsBackport':
        return endedThat(({ needsBackport }) => needsBackport.length > 0);
      case 'worst':
      case 'other':
        return { verdict: ['flaky'], blocksPulls: section === 'worst' };
      case 'quiet':
        return { verdict: ['resolved'] };
    }
  };
}

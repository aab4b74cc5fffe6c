import type { Context } from '../context.js';
import { DAY } from '../model/time.js';
import { liveFlakesWithEndings } from '../store/queries/endings.js';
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

async function flakeIdsThat(context: Context, section: 'recurred' | 'needsBackport'): Promise<string[]> {
  const flakes = await knownFlakes(context, await liveFlakesWithEndings(context.db));
  return [...flakes.values()]
    .filter(({ issue }) => (section === 'recurred' ? issue?.recurredAt : issue?.needsBackport.length))
    .map(({ id }) => id);
}

/** The page and the list of flakes both ask here, so a section's count is that of the list that it opens. */
export async function subsetOf(context: Context, section: SectionName): Promise<FlakeSubset> {
  switch (section) {
    case 'broken':
      return { verdict: ['broken'] };
    case 'new':
      return { verdict: ['flaky'], firstSeenSince: context.now() - NEW_FOR_DAYS * DAY };
    case 'recurred':
    case 'needsBackport':
      return { verdict: ['broken', 'flaky', 'suspect'], ids: await flakeIdsThat(context, section) };
    case 'worst':
    case 'other':
      return { verdict: ['flaky'], blocksPulls: section === 'worst' };
    case 'quiet':
      return { verdict: ['resolved'] };
  }
}

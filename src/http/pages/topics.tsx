import type { Child } from 'hono/jsx';
import type { Tone } from '../../advice/document.js';
import type { FlakeItem } from '../../views/flakes.js';
import { NEW_FOR_DAYS, type SectionName } from '../../views/sections.js';
import { count, date, listOf } from './format.js';
import { Ago } from './parts/basics.js';

/** How the morning page words a section. `noteOn` says why a flake is in it. */
type Topic = { name: SectionName; title: string; meaning: string; tone: Tone; noteOn?: (flake: FlakeItem) => Child };

function quietNote({ resolution }: FlakeItem): string | null {
  if (!resolution) return null;
  if (resolution.kind === 'removed') return 'Its test is gone';
  if (resolution.kind === 'quiet') return `Not seen for ${count(resolution.days, 'day')}`;
  return `${count(resolution.passesSince, 'pass')} since`;
}

export const TOPICS: Topic[] = [
  {
    name: 'broken',
    title: 'Broken now',
    meaning: 'Fails every time. A retest will not help.',
    tone: 'bad',
  },
  {
    name: 'new',
    title: 'New',
    meaning: `Proven flaky, and first seen in the last ${NEW_FOR_DAYS} days.`,
    tone: 'warn',
    noteOn: ({ firstSeen }) => (
      <>
        First seen <Ago at={firstSeen} />
      </>
    ),
  },
  {
    name: 'recurred',
    title: 'Back after a fix',
    meaning: 'Failed again after its issue was closed.',
    tone: 'warn',
    noteOn: ({ issue }) => issue?.fix && `Was fixed on ${date(issue.fix.at)}`,
  },
  {
    name: 'needsBackport',
    title: 'Needs a backport',
    meaning: 'Fixed, except on a release branch.',
    tone: 'warn',
    noteOn: ({ issue }) => issue && `Still fails on ${listOf(issue.needsBackport, 3)}`,
  },
  {
    name: 'worst',
    title: 'Blocking PRs',
    meaning: 'Worst first.',
    tone: 'plain',
  },
  {
    name: 'other',
    title: 'Blocking no PR',
    meaning: 'Proven flaky, but on merged code or hidden by a retry.',
    tone: 'plain',
  },
  {
    name: 'quiet',
    title: 'Gone quiet',
    meaning: 'No longer failing.',
    tone: 'good',
    noteOn: quietNote,
  },
];

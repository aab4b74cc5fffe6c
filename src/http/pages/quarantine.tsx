import type { FC } from 'hono/jsx';
import { QUARANTINE_WHY, type Quarantine } from '../../advice/quarantine.js';
import { howToSkip } from '../../issues/spec-pattern.js';
import type { IssueLink } from '../../model/issue.js';
import { count } from '../../model/phrases.js';
import { quarantine } from '../../views/quarantine.js';
import { quarantineQuery } from '../api/answers.js';
import { advicePage, FlakeLink, Listing } from './advice.js';
import { date } from './format.js';
import { IssueChip, JobLink } from './parts/basics.js';
import { Section } from './parts/layout.js';
import type { Column } from './parts/table.js';

type Spec = { name: string; flakeId: string | null; issue: IssueLink | null };

const spec: Column<Spec> = {
  heading: 'Spec',
  kind: 'wide',
  cell: ({ name, flakeId }) => <FlakeLink id={flakeId}>{name}</FlakeLink>,
};
const issue: Column<Spec> = {
  heading: 'Issue',
  kind: 'short',
  cell: (row) => row.issue && <IssueChip issue={row.issue} />,
};

const Body: FC<{ view: Quarantine }> = ({ view: { repo, job, items, skip, leftOut, skipped, ginkgoCommand } }) => (
  <>
    <Listing
      id="items"
      title="Worth skipping"
      note="Failures are those of the last 14 days on that job."
      rows={items}
      columns={[
        spec,
        { heading: 'Job', cell: (item) => <JobLink job={item.job} repo={repo} /> },
        { heading: 'Why', cell: ({ reason }) => QUARANTINE_WHY[reason] },
        { heading: 'Failed', kind: 'number', cell: ({ failures, executions }) => `${failures} of ${executions}` },
        issue,
      ]}
    />
    {items.length > 0 && (
      <Section
        id="pattern"
        title="For Ginkgo"
        note={job === null && 'It leaves out what fails only on some jobs. Name a job for its own pattern.'}
      >
        <pre tabindex={0}>{howToSkip(skip, ginkgoCommand)}</pre>
      </Section>
    )}
    <Listing
      id="left-out"
      title="Left out"
      rows={leftOut}
      columns={[spec, { heading: 'Why', kind: 'wide', cell: ({ why }) => why }, issue]}
    />
    <Listing
      id="skipped"
      title="Skipped today"
      note="One whose issue is closed can probably run again."
      rows={skipped}
      columns={[
        spec,
        {
          heading: 'Since',
          kind: 'short',
          cell: ({ since, ranBefore }) => `${date(since)}${ranBefore ? '' : ' or earlier'}`,
        },
        issue,
      ]}
    />
  </>
);

export const quarantinePage = advicePage({
  title: 'Quarantine',
  path: '/quarantine',
  query: quarantineQuery,
  fields: [{ name: 'job', label: 'Job', wide: true }],
  load: (c, query) => quarantine(c.env.context, query),
  summary({ repo, job, hasRuns, items }) {
    if (!hasRuns) return `No run of ${job ?? repo} is known.`;
    return `${count(new Set(items.map(({ name }) => name)).size, 'spec is', 'specs are')} worth skipping.`;
  },
  scope: ({ repo, branch }) => [repo, branch].filter(Boolean).join(' · '),
  Body,
});

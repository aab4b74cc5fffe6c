import type { FC } from 'hono/jsx';
import type { FlakeNote } from '../../advice/flake-note.js';
import type { Listed, Report } from '../../advice/report.js';
import { healthOf, trendOf } from '../../advice/report-text.js';
import { duration } from '../../model/phrases.js';
import { report } from '../../views/report.js';
import { reportQuery } from '../api/answers.js';
import { advicePage, FlakeLink, flakeColumns, Listing } from './advice.js';
import { date } from './format.js';
import { Ago, joined } from './parts/basics.js';
import { Section } from './parts/layout.js';
import { runPath } from './paths.js';

const Flakes: FC<{ id: string; title: string; listed: Listed<FlakeNote> }> = ({
  listed: { items, total },
  ...section
}) => (
  <Listing
    {...section}
    note={total > items.length && `The latest ${items.length} of ${total}.`}
    rows={items}
    columns={flakeColumns}
  />
);

const Body: FC<{ view: Report & { markdown: string } }> = ({ view }) => (
  <>
    <Listing
      id="broken"
      title="Broken"
      rows={view.broken}
      columns={[
        ...flakeColumns,
        { heading: 'Branch', kind: 'short', cell: ({ branch }) => branch },
        { heading: 'Since', kind: 'short', cell: ({ since }) => date(since) },
      ]}
    />
    <Listing
      id="red"
      title="Red on merged code"
      note="Each job's latest run."
      rows={view.red}
      columns={[
        { heading: 'Job', kind: 'wide', cell: ({ run }) => <a href={runPath(run.id)}>{run.job}</a> },
        {
          heading: 'Failed',
          kind: 'wide',
          cell: ({ flakes }) => joined(flakes.map(({ id, title }) => <FlakeLink id={id}>{title}</FlakeLink>)),
        },
        { heading: 'When', kind: 'short', cell: ({ run }) => <Ago at={run.startedAt} /> },
      ]}
    />
    <Flakes id="back" title="Back" listed={view.back} />
    <Listing
      id="costliest"
      title="Costliest flakes"
      note={`From ${date(view.since)} to ${date(view.until)}.`}
      rows={view.costliest}
      columns={[
        ...flakeColumns,
        { heading: 'Retests', kind: 'number', cell: ({ retests }) => retests },
        { heading: 'Time lost', kind: 'number', cell: ({ minutesLost }) => duration(minutesLost) },
        { heading: 'Failures', kind: 'number', cell: ({ failures }) => failures },
        { heading: 'The period before', kind: 'number', cell: ({ failuresBefore }) => failuresBefore },
      ]}
    />
    <Flakes id="new" title="New" listed={view.new} />
    <Flakes id="fixed" title="Fixed" listed={view.fixed} />
    <Listing
      id="trend"
      title="Trend"
      rows={trendOf(view)}
      columns={[
        { heading: 'Figure', kind: 'wide', cell: ([name]) => name },
        { heading: 'This period', kind: 'number', cell: ([, now]) => now },
        { heading: 'The one before', kind: 'number', cell: ([, , before]) => before },
      ]}
    />
    <Section id="markdown" title="To paste">
      <details>
        <summary>This report as Markdown</summary>
        <pre tabindex={0}>{view.markdown}</pre>
      </details>
    </Section>
  </>
);

export const reportPage = advicePage({
  title: 'Report',
  path: '/report',
  query: reportQuery,
  fields: [{ name: 'since', label: 'Since', example: '7d' }],
  load: (c, query) => report(c.env.context, query),
  summary: healthOf,
  scope: ({ repo, branch, since, until }) =>
    [repo, branch, `${date(since)} to ${date(until)}`].filter(Boolean).join(' · '),
  Body,
});

import type { FC } from 'hono/jsx';
import { AUDIT_STATUSES, type Audit } from '../../advice/audit.js';
import { AUDIT_HEADINGS, summariseAudit } from '../../advice/audit-text.js';
import { type Backtest, howMuchSooner, summariseBacktest } from '../../advice/backtest.js';
import { backtest } from '../../tasks/backtest.js';
import { audit } from '../../views/audit.js';
import { ofRepo } from '../api/answers.js';
import { advicePage, citationColumn, FlakeLink, flakeColumns, Listing } from './advice.js';
import { date, dateAndTime } from './format.js';
import { joined } from './parts/basics.js';
import { Section } from './parts/layout.js';

const AuditBody: FC<{ view: Audit }> = ({ view: { notes, issues, duplicates, unreported } }) => {
  const linkTo = (number: number) => <a href={issues.find((each) => each.number === number)?.url}>#{number}</a>;
  return (
    <>
      {notes.map((note) => (
        <p class="muted">{note}</p>
      ))}
      {AUDIT_STATUSES.map((status) => (
        <Listing
          id={status}
          title={AUDIT_HEADINGS[status]}
          rows={issues.filter((each) => each.status === status)}
          columns={[
            citationColumn,
            {
              heading: 'What the runs show',
              kind: 'wide',
              cell: ({ flakeIds, reason }) => <FlakeLink id={flakeIds[0] ?? null}>{reason}</FlakeLink>,
            },
            { heading: 'Assigned', cell: ({ assignees }) => assignees.join(', ') },
          ]}
        />
      ))}
      <Listing
        id="duplicates"
        title="Likely duplicates"
        rows={duplicates}
        columns={[
          { heading: 'Issues', cell: ({ numbers }) => joined(numbers.map(linkTo)) },
          { heading: 'Why', kind: 'wide', cell: ({ reason }) => reason },
        ]}
      />
      <Listing
        id="unreported"
        title="Unreported"
        note="These deserve an issue, and have none that is open."
        rows={unreported}
        columns={flakeColumns}
      />
    </>
  );
};

export const auditPage = advicePage({
  title: 'Audit of the tracker',
  path: '/audit',
  query: ofRepo,
  load: (c, { repo }) => audit(c.env.context, repo),
  summary: summariseAudit,
  scope: ({ repo, syncedAt }) => `${repo} · issues as of ${dateAndTime(syncedAt)}`,
  Body: AuditBody,
});

const BacktestBody: FC<{ view: Backtest }> = ({ view: { caught, missed, extra, caveats } }) => (
  <>
    <Listing
      id="caught"
      title="Would have opened too"
      rows={caught}
      columns={[
        citationColumn,
        { heading: 'A person did', kind: 'short', cell: ({ createdAt }) => dateAndTime(createdAt) },
        {
          heading: 'Flakehound would have',
          kind: 'short',
          cell: ({ flakeId, minutesSooner }) => <FlakeLink id={flakeId}>{howMuchSooner(minutesSooner)}</FlakeLink>,
        },
      ]}
    />
    <Listing
      id="missed"
      title="Would have missed"
      rows={missed}
      columns={[
        citationColumn,
        { heading: 'Why', kind: 'wide', cell: ({ flakeId, reason }) => <FlakeLink id={flakeId}>{reason}</FlakeLink> },
      ]}
    />
    <Listing
      id="extra"
      title="Would have opened, and nobody did"
      rows={extra}
      columns={[
        { heading: 'Flake', kind: 'wide', cell: ({ id, title }) => <FlakeLink id={id}>{title}</FlakeLink> },
        { heading: 'When', kind: 'short', cell: ({ openedAt }) => dateAndTime(openedAt) },
      ]}
    />
    <Section id="caveats" title="How to read this">
      {caveats.map((caveat) => (
        <p>{caveat}</p>
      ))}
    </Section>
  </>
);

export const backtestPage = advicePage({
  title: 'Backtest',
  path: '/backtest',
  query: ofRepo,
  load: (c, { repo }) => backtest(c.env.context, repo),
  summary: summariseBacktest,
  scope: ({ repo, since, until }) => `${repo} · ${date(since)} to ${date(until)}`,
  Body: BacktestBody,
});

import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import type { z } from 'zod';
import type { FlakeNote } from '../../advice/flake-note.js';
import { NotReadError } from '../../model/errors.js';
import type { IssueCitation } from '../../model/issue.js';
import { askedRepo } from '../../views/asked.js';
import { IssueChip, VerdictBadge } from './parts/basics.js';
import { type Field, Filters, scopeFields } from './parts/filters.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { type Column, Table } from './parts/table.js';
import { flakePath, withQuery } from './paths.js';
import { type GivenQuery, givenQuery, type PageContext, readQuery, render } from './render.js';

// What the pages of the report, the audit, the backtest and the quarantine list share.

type Spec<Query extends z.ZodObject, View> = {
  title: string;
  path: '/report' | '/audit' | '/backtest' | '/quarantine';
  query: Query;
  /** Beside the repository and the branch. */
  fields?: Field[];
  load: (c: PageContext, query: z.output<Query> & { repo: string }) => Promise<View>;
  summary: (view: View) => string;
  scope: (view: View) => string;
  Body: FC<{ view: View }>;
};

const SIBLINGS = [
  ['/report', 'The week'],
  ['/audit', 'Audit of the tracker'],
  ['/backtest', 'Backtest'],
  ['/quarantine', 'Quarantine'],
] as const;

const Siblings: FC<{ path: string; given: GivenQuery }> = ({ path, given: { repo, branch } }) => (
  <nav aria-label="Advice" class="links">
    {SIBLINGS.map(([each, name]) =>
      each === path ? <b aria-current="page">{name}</b> : <a href={withQuery(each, { repo, branch })}>{name}</a>,
    )}
  </nav>
);

/** Each answer is about one repository. Among several, the page opens on the first. */
export function advicePage<Query extends z.ZodObject, View>(
  spec: Spec<Query, View>,
): (c: PageContext) => Promise<Response> {
  const { title, path, Body } = spec;
  return async (c) => {
    const { context } = c.env;
    const query = readQuery(c, spec.query);
    const { repo } = askedRepo(
      context.config,
      typeof query.repo === 'string' ? query.repo : context.config.repos[0]?.repo,
    );
    const given = { ...givenQuery(c, spec.query), ...(context.config.repos.length > 1 && { repo }) };
    const loading = spec.load(c, { ...query, repo }).catch((error: unknown) => {
      if (error instanceof NotReadError) return error;
      throw error;
    });
    const [view, scope] = await Promise.all([loading, scopeFields(context, repo)]);
    const isUnread = view instanceof NotReadError;
    const fields = scope
      .filter(({ name }) => name in spec.query.shape)
      .map(({ options: { '': any, ...names } = {}, ...field }): Field => {
        if (field.name === 'repo') return { ...field, options: names, isFilter: false };
        return { ...field, options: { '': path === '/quarantine' ? 'The main one' : (any ?? ''), ...names } };
      });
    return render(
      c,
      <Layout title={title} area="/report" {...(!isUnread && { json: withQuery(`/v1${path}`, given) })}>
        <Heading eyebrow={isUnread ? repo : spec.scope(view)} title={title}>
          {isUnread ? `There is no answer, since ${view.missing}.` : spec.summary(view)}
        </Heading>
        <Siblings path={path} given={given} />
        <Filters fields={[...fields, ...(spec.fields ?? [])]} given={given} />
        {!isUnread && <Body view={view} />}
      </Layout>,
    );
  };
}

type ListingProps<Row> = { id: string; title: string; note?: Child; rows: Row[]; columns: Column<Row>[] };

/** A section with a table, or nothing if it would be empty. */
export function Listing<Row>({ rows, columns, ...section }: ListingProps<Row>): ReturnType<FC> {
  if (rows.length === 0) return null;
  return (
    <Section {...section}>
      <Table rows={rows} columns={columns} />
    </Section>
  );
}

export const FlakeLink: FC<PropsWithChildren<{ id: string | null }>> = ({ id, children }) =>
  id === null ? <span>{children}</span> : <a href={flakePath(id)}>{children}</a>;

export const flakeColumns: Column<FlakeNote>[] = [
  { heading: 'Flake', kind: 'wide', cell: ({ id, title }) => <FlakeLink id={id}>{title}</FlakeLink> },
  { heading: 'Verdict', kind: 'short', cell: ({ verdict }) => <VerdictBadge verdict={verdict} /> },
  { heading: 'Issue', kind: 'short', cell: ({ issue }) => issue && <IssueChip issue={issue} /> },
];

export const citationColumn: Column<IssueCitation> = {
  heading: 'Issue',
  kind: 'wide',
  cell: ({ url, number, title }) => (
    <a href={url}>
      #{number} {title}
    </a>
  ),
};

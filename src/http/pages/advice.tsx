import { plainText } from '../../advice/document.js';
import type { Context } from '../../context.js';
import { backtest } from '../../tasks/backtest.js';
import { audit } from '../../views/audit.js';
import { quarantine } from '../../views/quarantine.js';
import type { Printed } from '../../views/repo.js';
import { askedRepo } from '../../views/repo.js';
import { report } from '../../views/report.js';
import { ofRepo, quarantineQuery, reportQuery } from '../api/answers.js';
import { DocumentBody } from './parts/document.js';

// The pages of the report, the audit, the backtest and the quarantine list.

import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { NotReadError } from '../../model/errors.js';
import { type Field, Filters, scopeFields } from './parts/filters.js';
import { Heading, Layout } from './parts/layout.js';
import { withQuery } from './paths.js';
import { type GivenQuery, givenQuery, type PageContext, readQuery, render } from './render.js';

type Spec<Query extends z.ZodObject> = {
  title: string;
  path: '/report' | '/audit' | '/backtest' | '/quarantine';
  query: Query;
  /** Beside the repository and the branch. */
  fields?: Field[];
  load: (context: Context, query: z.output<Query> & { repo: string }) => Promise<Printed<object>>;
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
function advicePage<Query extends z.ZodObject>(spec: Spec<Query>): (c: PageContext) => Promise<Response> {
  const { title, path } = spec;
  return async (c) => {
    const { context } = c.env;
    const query = readQuery(c, spec.query);
    const { repo } = askedRepo(
      context.config,
      typeof query.repo === 'string' ? query.repo : context.config.repos[0]?.repo,
    );
    const given = { ...givenQuery(c, spec.query), ...(context.config.repos.length > 1 && { repo }) };
    const loading = spec.load(context, { ...query, repo }).catch((error: unknown) => {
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
        <Heading eyebrow={isUnread ? repo : plainText(view.document.title)} title={title}>
          {isUnread && `There is no answer, since ${view.missing}.`}
        </Heading>
        <Siblings path={path} given={given} />
        <Filters fields={[...fields, ...(spec.fields ?? [])]} given={given} />
        {!isUnread && (
          <>
            <DocumentBody document={view.document} />
            <details>
              <summary>This page as Markdown, to paste</summary>
              <pre tabindex={0}>{view.markdown}</pre>
            </details>
          </>
        )}
      </Layout>,
    );
  };
}

export const reportPage = advicePage({
  title: 'Report',
  path: '/report',
  query: reportQuery,
  fields: [{ name: 'since', label: 'Since', example: '7d' }],
  load: report,
});

export const auditPage = advicePage({
  title: 'Audit of the tracker',
  path: '/audit',
  query: ofRepo,
  load: (context, { repo }) => audit(context, repo),
});

export const backtestPage = advicePage({
  title: 'Backtest',
  path: '/backtest',
  query: ofRepo,
  load: (context, { repo }) => backtest(context, repo),
});

export const quarantinePage = advicePage({
  title: 'Quarantine',
  path: '/quarantine',
  query: quarantineQuery,
  fields: [{ name: 'job', label: 'Job', wide: true }],
  load: quarantine,
});

// The pages of the report, the audit, the backtest and the quarantine list.

import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { plainText } from '../../advice/document.js';
import type { Context } from '../../context.js';
import { NotReadError } from '../../model/errors.js';
import { backtest } from '../../tasks/backtest.js';
import { audit } from '../../views/audit.js';
import { quarantine } from '../../views/quarantine.js';
import type { Printed } from '../../views/repo.js';
import { askedRepo } from '../../views/repo.js';
import { report } from '../../views/report.js';
import { ofRepo, quarantineQuery, reportQuery } from '../api/answers.js';
import { type Form, formPage } from './form-page.js';
import { DocumentBody, printBlock } from './parts/document.js';
import { type Field, Filters } from './parts/filters.js';
import { Heading, Layout } from './parts/layout.js';
import { withQuery } from './paths.js';
import { ReleaseAnswer } from './release-answer.js';
import { type GivenQuery, type PageContext, render } from './render.js';

type Spec<Query extends z.ZodObject, View> = {
  title: string;
  path: '/report' | '/audit' | '/backtest' | '/quarantine';
  query: Query;
  /** Beside the repository, the branch and the job. */
  fields?: Field[];
  load: (context: Context, query: z.output<Query> & { repo: string }) => Promise<Printed<View>>;
  /** Takes the place of the heading and of the document's summary. */
  Answer?: FC<{ view: Printed<View> }>;
};

const SIBLINGS = [
  ['/report', 'The week'],
  ['/audit', 'Audit of the tracker'],
  ['/backtest', 'Backtest'],
  ['/quarantine', 'Quarantine'],
] as const;

const BY_BRANCH = ['/report', '/quarantine'];

const Siblings: FC<{ path: string; given: GivenQuery }> = ({ path, given: { repo, branch } }) => (
  <nav aria-label="Advice" class="links">
    {SIBLINGS.map(([each, name]) =>
      each === path ? (
        <b aria-current="page">{name}</b>
      ) : (
        <a href={withQuery(each, { repo, branch: BY_BRANCH.includes(each) ? branch : undefined })}>{name}</a>
      ),
    )}
  </nav>
);

/** An answer is never about any repository, and a skip list never about any branch. */
function withoutAny(field: Field, path: string): Field {
  const { '': _any, ...names } = field.options ?? {};
  if (field.name === 'repo') return { ...field, options: names, isFilter: false };
  return field.name === 'branch' && path === '/quarantine'
    ? { ...field, options: { '': 'The main one', ...names } }
    : field;
}

/** Each answer is about one repository. Among several, the page opens on the first. */
function advicePage<Query extends z.ZodObject, View extends object>(
  spec: Spec<Query, View>,
): (c: PageContext) => Promise<Response> {
  const { title, path, Answer } = spec;
  async function answer(c: PageContext, query: z.output<Query>, { fields, given }: Form): Promise<Response> {
    const { context } = c.env;
    const { repo } = askedRepo(context.config, typeof query.repo === 'string' ? query.repo : given.repo);
    const view = await spec.load(context, { ...query, repo }).catch((error: unknown) => {
      if (error instanceof NotReadError) return error;
      throw error;
    });
    const isUnread = view instanceof NotReadError;
    return render(
      c,
      <Layout title={title} area="/report" {...(!isUnread && { json: withQuery(`/v1${path}`, given) })}>
        {Answer && !isUnread ? (
          <Answer view={view} />
        ) : (
          <Heading eyebrow={isUnread ? repo : plainText(view.document.title)} title={title}>
            {isUnread && `There is no answer, since ${view.missing}.`}
          </Heading>
        )}
        <Siblings path={path} given={given} />
        <Filters fields={fields} given={given} />
        {!isUnread && (
          <>
            {Answer ? view.document.blocks.map(printBlock) : <DocumentBody document={view.document} />}
            <details>
              <summary>This page as Markdown, to paste</summary>
              <pre tabindex={0}>{view.markdown}</pre>
            </details>
          </>
        )}
      </Layout>,
    );
  }
  return formPage({
    ...{ title, area: '/report', query: spec.query, answer },
    defaults({ env, req }) {
      const [first, second] = env.context.config.repos;
      return second && !req.query('repo')?.trim() ? { repo: first?.repo } : {};
    },
    fields: (scope) => [...scope.map((field) => withoutAny(field, path)), ...(spec.fields ?? [])],
  });
}

export const reportPage = advicePage({
  title: 'Report',
  path: '/report',
  query: reportQuery,
  fields: [{ name: 'since', label: 'Since', example: '7d' }],
  load: report,
  Answer: ReleaseAnswer,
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
  load: quarantine,
});

import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { NotFoundError, ParameterError } from '../../model/errors.js';
import { type Field, Filters, scopeFields, useAddressWithout } from './parts/filters.js';
import { type Area, Heading, Layout } from './parts/layout.js';
import { type GivenQuery, givenQuery, type PageContext, readQuery, render } from './render.js';

export type Form = { fields: Field[]; given: GivenQuery };

type FormPage<Query extends z.ZodObject> = {
  title: string;
  area: Area;
  query: Query;
  /** What the address is taken to say where it says nothing. */
  defaults?: (c: PageContext) => GivenQuery;
  /** `scope` has those of the repository, the branch and the job that the query takes. */
  fields: (scope: Field[]) => Field[];
  answer: (c: PageContext, query: z.output<Query>, form: Form) => Promise<Response>;
};

const Refusal: FC<{ error: ParameterError; given: GivenQuery }> = ({ error: { faults }, given }) => (
  <div class="answer bad" role="alert">
    <p>
      <strong>Nothing is shown until {faults.length > 1 ? 'these are' : 'this is'} corrected</strong>
    </p>
    {faults.map(({ parameter, detail }) => (
      <p>
        {parameter}: {detail}. <a href={useAddressWithout(given, [parameter])}>Leave it out</a>
      </p>
    ))}
  </div>
);

/** A page with a form. A bad value gets the form back as it was filled in, and no rows, which would pass for an answer. */
export function formPage<Query extends z.ZodObject>(page: FormPage<Query>): (c: PageContext) => Promise<Response> {
  const { title, area } = page;
  return async (c) => {
    const given = { ...givenQuery(c, page.query), ...page.defaults?.(c) };
    const fields = page.fields(await scopeFields(c.env.context, given));
    try {
      return await page.answer(c, readQuery(c, page.query), { fields, given });
    } catch (error) {
      if (!(error instanceof ParameterError)) throw error;
      const isScopeBad = error.faults.some(({ parameter }) => parameter === 'repo' || parameter === 'branch');
      const refused = (
        <Layout title={`Error: ${title}`} area={area} {...(isScopeBad && { scope: {} })}>
          <Heading title={title} />
          <Filters fields={fields} given={given} faults={error.faults} />
          <Refusal error={error} given={given} />
        </Layout>
      );
      return render(c, refused, error instanceof NotFoundError ? 404 : 400);
    }
  };
}

import type { FC, PropsWithChildren } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { MAX_COUNTED, type Page } from '../../../store/queries/paging.js';
import type { EmptyCauses } from '../../../views/empty-list.js';
import { count, listOf, number } from '../format.js';
import { withQuery } from '../paths.js';
import type { GivenQuery } from '../render.js';
import { Empty } from './basics.js';
import { describeFilter, type Field, useAddressWithout } from './filters.js';

const rows = (total: number, noun: string): string =>
  total > MAX_COUNTED ? `Over ${count(MAX_COUNTED, noun)}` : count(total, noun);

type CountProps = { noun: string; total: number; shown: number; filtered: boolean };

export const RowCount: FC<PropsWithChildren<CountProps>> = ({ noun, total, shown, filtered, children }) => (
  <p class="muted" role="status">
    {rows(total, noun)}
    {filtered && (total === 1 ? ' matches' : ' match')}
    {shown < total && `; this page has ${number(shown)}`}. {children}
  </p>
);

type NoRowsProps = { noun: string; causes: EmptyCauses; fields: Field[]; given: GivenQuery };

export const NoRows: FC<NoRowsProps> = ({ noun, causes: { isBare, without, alone }, fields, given }) => {
  if (isBare) return <Empty>No {noun}s yet.</Empty>;
  const describe = (name: string): string => {
    const field = fields.find((each) => each.name === name);
    return `“${field ? describeFilter(field, given) : name}”`;
  };
  const blamed = without.length > 0 ? without.map(({ filter }) => filter) : alone;
  const which = blamed.length > 0 ? listOf(blamed.map(describe), blamed.length) : 'all these filters';
  return (
    <div class="empty" role="status">
      <p>
        No {noun}s match {which}.
      </p>
      {without.map(({ filter, rows: total }) => (
        <p>
          <a href={useAddressWithout(given, [filter])}>
            {rows(total, noun)} without {describe(filter)}
          </a>
        </p>
      ))}
    </div>
  );
};

export const Pager: FC<{ page: Page<unknown>; given: GivenQuery }> = ({ page: { next, previous }, given }) => {
  if (!next && !given.cursor) return null;
  const at = (cursor: string | undefined): string => withQuery(useRequestContext().req.path, { ...given, cursor });
  return (
    <nav class="pager" aria-label="Pages">
      {given.cursor && (
        <>
          <a class="button" href={at(undefined)}>
            First page
          </a>
          <a class="button" rel="prev" href={at(previous)}>
            Previous page
          </a>
        </>
      )}
      {next && (
        <a class="button" rel="next" href={at(next)}>
          Next page
        </a>
      )}
    </nav>
  );
};

import type { FC, PropsWithChildren } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { withQuery } from '../paths.js';
import { useService } from '../render.js';

type FieldProps = { name: string; label: string };

/** A field shows what the address asked for, so that a filtered list can be narrowed further. */
function useGiven(name: string): string {
  return useRequestContext().req.queries(name)?.join() ?? '';
}

export const TextField: FC<FieldProps & { example?: string }> = ({ name, label, example }) => (
  <label class={name === 'q' || name === 'job' ? 'long' : undefined}>
    {label}
    <input name={name} value={useGiven(name)} placeholder={example} autocomplete="off" spellcheck={false} />
  </label>
);

export const Choice: FC<FieldProps & { options: Record<string, string> }> = ({ name, label, options }) => {
  const given = useGiven(name);
  return (
    <label class={name === 'repo' ? 'repo' : undefined}>
      {label}
      <select name={name}>
        {Object.entries(Object.hasOwn(options, given) ? options : { ...options, [given]: given }).map(
          ([value, text]) => (
            <option value={value} selected={value === given}>
              {text}
            </option>
          ),
        )}
      </select>
    </label>
  );
};

/** Keeps filters that arrived in a link and have no field of their own. */
export const Kept: FC<{ names: string[] }> = ({ names }) => {
  const { req } = useRequestContext();
  return <>{names.map((name) => req.query(name) && <TextField name={name} label={name} />)}</>;
};

export const Filters: FC<PropsWithChildren> = ({ children }) => {
  const { repos } = useService().config;
  const options = Object.fromEntries([['', 'All'], ...repos.map(({ repo }) => [repo, repo])]);
  return (
    <form class="filters" method="get" aria-label="Filters">
      {repos.length > 1 && <Choice name="repo" label="Repository" options={options} />}
      {children}
      <button type="submit">Filter</button>
    </form>
  );
};

export const Pager: FC<{ next: string | null }> = ({ next }) => {
  const { req } = useRequestContext();
  const query = Object.fromEntries(Object.entries(req.queries()).map(([name, values]) => [name, values.join()]));
  if (!next && !query.cursor) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {query.cursor && (
        <a class="button" href={withQuery(req.path, { ...query, cursor: undefined })}>
          First page
        </a>
      )}
      {next && (
        <a class="button" rel="next" href={withQuery(req.path, { ...query, cursor: next })}>
          Next page
        </a>
      )}
    </nav>
  );
};

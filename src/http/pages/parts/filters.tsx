import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import type { Context } from '../../../context.js';
import { knownBranches } from '../../../views/scope.js';
import { withQuery } from '../paths.js';
import type { GivenQuery } from '../render.js';

export type Field = {
  name: string;
  label: string;
  /** By value. Without them it is a text field. */
  options?: Record<string, string>;
  example?: string;
  wide?: boolean;
  /** It arrives in links, and is not worth a place in the form otherwise. */
  onlyIfGiven?: boolean;
  /** False for one that hides no row, such as the order. */
  isFilter?: boolean;
};

export const anyOf = (values: readonly string[]): Record<string, string> =>
  Object.fromEntries([['', 'Any'], ...values.map((value) => [value, value])]);

/** The repository and the branch. Each is offered where there is a choice. */
export async function scopeFields(context: Context, repo: string | undefined): Promise<Field[]> {
  const choice = (name: string, label: string, values: string[]): Field => ({
    ...{ name, label, options: anyOf(values) },
    onlyIfGiven: values.length < 2,
  });
  const repos = context.config.repos.map((each) => each.repo);
  return [choice('repo', 'Repository', repos), choice('branch', 'Branch', await knownBranches(context, repo))];
}

/** Such as `Verdict: broken`. */
export function describeFilter({ name, label, options }: Field, given: GivenQuery): string {
  const value = given[name] ?? '';
  return `${label}: ${options && Object.hasOwn(options, value) ? options[value] : value}`;
}

/** This page without some filters. A cursor belongs to the list that it came from, so it goes too. */
export function useAddressWithout(given: GivenQuery, names: string[]): string {
  const kept = Object.entries(given).filter(([name]) => name !== 'cursor' && !names.includes(name));
  return withQuery(useRequestContext().req.path, Object.fromEntries(kept));
}

// Without `autocomplete="off"`, going back would restore what was typed next, over rows that it did not select.
const Input: FC<{ field: Field; value: string }> = ({ field: { name, label, options, example, wide }, value }) => (
  <label for={`filter-${name}`} class={wide ? 'long' : name === 'repo' ? 'repo' : undefined}>
    {label}
    {options ? (
      <select id={`filter-${name}`} name={name} autocomplete="off">
        {Object.entries(Object.hasOwn(options, value) ? options : { ...options, [value]: value }).map(
          ([each, text]) => (
            <option value={each} selected={each === value}>
              {text}
            </option>
          ),
        )}
      </select>
    ) : (
      <input
        id={`filter-${name}`}
        name={name}
        value={value}
        placeholder={example}
        autocomplete="off"
        spellcheck={false}
      />
    )}
  </label>
);

const Applied: FC<{ fields: Field[]; given: GivenQuery }> = ({ fields, given }) => {
  const names = fields.map(({ name }) => name);
  return (
    <nav class="applied" aria-label="Filters in use">
      {fields.map((field) => (
        <a
          class="chip"
          href={useAddressWithout(given, [field.name])}
          aria-label={`Remove ${describeFilter(field, given)}`}
        >
          {describeFilter(field, given)}
        </a>
      ))}
      <a href={useAddressWithout(given, names)}>Clear the filters</a>
    </nav>
  );
};

/** A form that shows what the address asked for, and each filter in use as a link that removes it. */
export const Filters: FC<{ fields: Field[]; given: GivenQuery }> = ({ fields, given }) => {
  const shown = fields.filter(({ name, onlyIfGiven }) => !onlyIfGiven || given[name]);
  const applied = shown.filter(({ name, isFilter = true }) => isFilter && given[name]);
  if (shown.length === 0) return null;
  return (
    <>
      <form class="filters" method="get" aria-label="Filters" autocomplete="off">
        {shown.map((field) => (
          <Input field={field} value={given[field.name] ?? ''} />
        ))}
        {given.limit && <input type="hidden" name="limit" value={given.limit} />}
        <button type="submit">Filter</button>
      </form>
      {applied.length > 0 && <Applied fields={applied} given={given} />}
    </>
  );
};

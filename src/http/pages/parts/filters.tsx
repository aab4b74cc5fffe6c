import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { findRepo } from '../../../config/config.js';
import type { Context } from '../../../context.js';
import type { Fault } from '../../../model/errors.js';
import { knownBranches, knownJobs } from '../../../views/scope.js';
import { listOf } from '../format.js';
import { jobPath, skipListPath, withQuery } from '../paths.js';
import type { GivenQuery } from '../render.js';

export type Field = {
  name: string;
  label: string;
  /** By value. Without them it is a text field. */
  options?: Record<string, string>;
  example?: string;
  wide?: boolean;
  /** About a value that is allowed, but is likely a slip. */
  remark?: string;
  /** It arrives in links, and is not worth a place in the form otherwise. */
  onlyIfGiven?: boolean;
  /** False for one that hides no row, such as the order. */
  isFilter?: boolean;
};

export const anyOf = (values: readonly string[]): Record<string, string> =>
  Object.fromEntries([['', 'Any'], ...values.map((value) => [value, value])]);

/** More would make the page heavy, and the list of no use. Choosing a repository shortens it. */
const MAX_JOBS_LISTED = 1000;

/** The repository, the branch and the job, with what each can be. The first two are offered where there is a choice. */
export async function scopeFields(context: Context, given: GivenQuery): Promise<Field[]> {
  const choice = (name: string, label: string, values: string[]): Field => ({
    ...{ name, label, options: anyOf(values) },
    onlyIfGiven: values.length < 2,
  });
  const repos = context.config.repos.map((each) => each.repo);
  const repo = findRepo(context.config, given.repo ?? '')?.repo;
  const [branches, jobs] = await Promise.all([
    knownBranches(context, repo),
    'job' in given ? knownJobs(context, repo) : ([] as string[]),
  ]);
  const job: Field = { name: 'job', label: 'Job', wide: true };
  if (jobs.length <= MAX_JOBS_LISTED) job.options = anyOf(jobs);
  if (given.job && !jobs.includes(given.job)) job.remark = 'No run of this job has been read.';
  return [choice('repo', 'Repository', repos), choice('branch', 'Branch', branches), job].filter(
    ({ name }) => name in given,
  );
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

/** What is wrong with the value stands under it, and is read out with it. */
const Input: FC<{ field: Field; value: string; fault: string | undefined }> = ({ field, value, fault }) => {
  const { name, label, options, example, wide } = field;
  const id = `filter-${name}`;
  const remark = fault ? `${fault.charAt(0).toUpperCase()}${fault.slice(1)}.` : field.remark;
  // Without `autocomplete="off"`, going back would restore what was typed next, over rows that it did not select.
  const shared = {
    ...{ id, name, autocomplete: 'off' },
    'aria-invalid': fault ? 'true' : undefined,
    'aria-describedby': remark && `${id}-remark`,
  };
  return (
    <div class={['field', wide && 'long', name === 'repo' && 'repo', fault && 'bad'].filter(Boolean).join(' ')}>
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {Object.entries(Object.hasOwn(options, value) ? options : { ...options, [value]: value }).map(
            ([each, text]) => (
              <option value={each} selected={each === value}>
                {text}
              </option>
            ),
          )}
        </select>
      ) : (
        <input {...shared} value={value} placeholder={example} spellcheck={false} />
      )}
      {remark && <p id={`${id}-remark`}>{remark}</p>}
    </div>
  );
};

const Applied: FC<{ fields: Field[]; given: GivenQuery }> = ({ fields, given }) => {
  const names = fields.map(({ name }) => name);
  const job = fields.find(({ name }) => name === 'job');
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
      {job && !job.remark && given.job && (
        <span class="links">
          <a href={withQuery(jobPath(given.job), { repo: given.repo })}>The job's page</a>
          {useRequestContext().req.path !== '/quarantine' && (
            <a href={skipListPath(given.job, given.repo)}>Its skip list</a>
          )}
        </span>
      )}
    </nav>
  );
};

/** Chat and mail programs add these to links, and nobody meant them as filters. */
const TRACKING = /^(?:utm_\w+|\w+clid|mc_[ce]id)$/;
const STRAYS_NAMED = 5;

/** A misspelt filter selects nothing out, and the rows would pass for its result. */
const Strays: FC<{ given: GivenQuery }> = ({ given }) => {
  const strays = Object.entries(useRequestContext().req.query())
    .filter(([name, value]) => value !== '' && !Object.hasOwn(given, name) && !TRACKING.test(name))
    .map(([name]) => `“${name}”`);
  if (strays.length === 0) return null;
  const known = Object.keys(given).filter((name) => name !== 'cursor');
  return (
    <p class="answer warn" role="note">
      This page has no filter {listOf(strays, STRAYS_NAMED)}, so {strays.length > 1 ? 'they were' : 'it was'} ignored.
      It takes {listOf(known, known.length)}.
    </p>
  );
};

type FiltersProps = { fields: Field[]; given: GivenQuery; faults?: Fault[] };

/** A form that shows what the address asked for, and each filter in use as a link that removes it. */
export const Filters: FC<FiltersProps> = ({ fields, given, faults = [] }) => {
  const faultOf = (name: string): string | undefined => faults.find(({ parameter }) => parameter === name)?.detail;
  const shown = fields.filter(({ name, onlyIfGiven }) => !onlyIfGiven || given[name]);
  const applied = shown.filter(({ name, isFilter = true }) => isFilter && given[name]);
  return (
    <>
      {shown.length > 0 && (
        <form class="filters" method="get" aria-label="Filters" autocomplete="off">
          {shown.map((field) => (
            <Input field={field} value={given[field.name] ?? ''} fault={faultOf(field.name)} />
          ))}
          {given.limit && !faultOf('limit') && <input type="hidden" name="limit" value={given.limit} />}
          <button type="submit">Filter</button>
        </form>
      )}
      {applied.length > 0 && faults.length === 0 && <Applied fields={applied} given={given} />}
      <Strays given={given} />
    </>
  );
};

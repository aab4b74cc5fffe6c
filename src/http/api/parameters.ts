import { z } from 'zod';
import { readTime } from '../../config/time-text.js';
import { ParameterError } from '../../model/errors.js';
import { VERDICTS } from '../../model/judgement.js';
import { RUN_CLASSES } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import { type Numbered, readIssue, readPull } from '../../model/typed-names.js';
import { asTyped } from '../../model/typed-text.js';
import { FLAKE_SORTS } from '../../store/queries/flakes.js';
import { JOB_SORTS } from '../../views/jobs.js';
import { SECTIONS } from '../../views/sections.js';
import { FAILURE_STATUSES, FLAKE_KINDS, RUN_RESULTS, RUN_STATES } from './schemas/basics.js';

const MAX_LIMIT = 200;
const DEFAULT_LIMIT = 50;
const MAX_TEXT_LENGTH = 1000;
const MAX_INTEGER = 2 ** 31 - 1;
const LATEST_TIME = Date.UTC(9999, 11, 31);

/** Described as the string that it travels as, which suits an id. */
function digits(maximum: number) {
  const error = `must be a whole number from 1 to ${maximum}`;
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .refine((value) => value >= 1 && value <= maximum, error);
}

function wholeNumber(maximum: number) {
  return digits(maximum).meta({ type: 'integer', minimum: 1, maximum });
}

function oneOf<const Values extends readonly string[]>(values: Values) {
  return z.enum(values, `must be one of ${values.join(', ')}`);
}

/** `parseQuery` reads the text, since an age or a date with no year takes the clock. */
export const time = z
  .number('must be a date or time such as 22 May, 2026-05-22 or 2026-05-22T10:13:00Z, or an age such as 14d')
  .meta({ type: 'string', example: '2026-05-22T10:13:00Z' });

const TIME_PARAMETERS = ['since', 'until', 'at'];

function readStorableTime(text: string, now: Instant): Instant | null {
  const time = readTime(text, now);
  return time === null ? null : Math.min(Math.max(time, 0), LATEST_TIME);
}

const text = z.string().max(MAX_TEXT_LENGTH, `must be at most ${MAX_TEXT_LENGTH} characters long`);
export const repo = text.regex(/^[\w.-]+\/[\w.-]+$/, 'must look like owner/name');
export const job = text.regex(/^[^\0]+$/, "must be a job's name");
export const branch = text.regex(/^[^\0]+$/, "must be a branch's name");
export const pr = text
  .transform((name) => readPull(name)?.number)
  .pipe(z.number("must be a PR's number, such as 1511 or #1511, or its URL"))
  .meta({ type: 'string', example: '1511' });
const issue = text
  .transform(readIssue)
  .pipe(z.custom<Numbered>(Boolean, "must be an issue's number, such as 12 or #12, or its URL"))
  .meta({ type: 'string', example: '12' });

const verdicts = z
  .string()
  .transform((list) => list.split(',').map((verdict) => verdict.trim()))
  .pipe(z.array(oneOf(VERDICTS)))
  .meta({ type: 'string', example: 'broken,flaky' });

type Meanings = Record<'branch' | 'job' | 'since' | 'q' | 'verdict', string>;

/** Every list takes these. `meanings` says what they select in this one. */
function listOf(meanings: Meanings) {
  return z.strictObject({
    repo: repo.optional().describe('Only this repository, as `owner/name`.'),
    branch: branch.optional().describe(`${meanings.branch} A PR's run counts for the branch that it is to merge into.`),
    job: job.optional().describe(meanings.job),
    since: time.optional().describe(`${meanings.since} A date or time, in UTC unless it has an offset, or an age.`),
    q: text.optional().describe(`${meanings.q} Plain text, in any case.`),
    verdict: verdicts.optional().describe(`${meanings.verdict} Any of ${VERDICTS.join(', ')}, separated by commas.`),
    limit: wholeNumber(MAX_LIMIT)
      .default(DEFAULT_LIMIT)
      .meta({ default: DEFAULT_LIMIT, description: 'The most items in a page.' }),
    cursor: z.string().optional().describe('The `next` of the page before. Keep the other parameters as they were.'),
  });
}

export const flakesQuery = listOf({
  branch: 'It has failed on this branch.',
  job: 'It has failed on this job.',
  since: 'It has failed at or after this time: with `job` or `branch`, there.',
  q: "In its title, or in a failure's test name or message; or a source line where it fails, as `dock_test.go:41`.",
  verdict: 'Its verdict.',
}).extend({
  kind: oneOf(FLAKE_KINDS).optional().describe('`job` is a failure with no test to blame.'),
  issue: issue.optional().describe('It is reported in the issue with this number or URL.'),
  section: oneOf(SECTIONS).optional().describe('It is in this section of `/v1/overview`.'),
  sort: oneOf(FLAKE_SORTS).default('rank').describe('Highest or latest first.'),
});

const ofRuns = {
  until: time.optional().describe('The run started before this time.'),
  pr: pr.optional().describe('The run is a presubmit of this PR.'),
};

export const failuresQuery = listOf({
  branch: "Its run's branch.",
  job: "Its run's job.",
  since: 'The run started at or after this time.',
  q: "In the test's name or the message; or the source line where it failed.",
  verdict: "Its flake's verdict.",
}).extend({
  ...ofRuns,
  status: oneOf(FAILURE_STATUSES).optional().describe('`flaked` passed on a retry in the same run.'),
  flake: text.optional().describe("Its flake's id, the first eight characters of that, or its issue's number or URL."),
  test: digits(MAX_INTEGER).optional().describe("Its test's id."),
  run: text
    .regex(/^\W*\d+\W*$|\//, "must be a run's id, its build id or its URL")
    .optional()
    .describe("Its run's id, build id or URL."),
});

export const runsQuery = listOf({
  branch: 'Its branch.',
  job: 'Its job.',
  since: 'The run started at or after this time.',
  q: "In the job's name, or the whole build id.",
  verdict: 'It shows a flake with this verdict.',
}).extend({
  ...ofRuns,
  build: text.optional().describe('Its build id.'),
  state: oneOf(RUN_STATES).optional().describe('How far we have got with reading it.'),
  result: oneOf(RUN_RESULTS).optional().describe('How it ended. `conflict` is a merge conflict.'),
  class: oneOf(RUN_CLASSES).optional().describe('Where it went wrong.'),
});

export const testsQuery = listOf({
  branch: "It ran in this branch's latest runs.",
  job: "It ran in this job's latest runs.",
  since: 'It has failed at or after this time: with `job` or `branch`, there.',
  q: 'In its name.',
  verdict: 'It has a flake with this verdict.',
});

export const jobsQuery = listOf({
  branch: 'It has run on this branch.',
  job: 'Its name.',
  since: 'It has run at or after this time.',
  q: 'In its name.',
  verdict: 'A flake with this verdict has failed on it.',
}).extend({ sort: oneOf(JOB_SORTS).default('name').describe('By `passRate`, the lowest comes first.') });

export const repoQuery = z.strictObject({ repo: repo.optional().describe('Only this repository, as `owner/name`.') });

export const overviewQuery = flakesQuery.pick({ repo: true, branch: true });

export const pullPath = z.object({
  owner: text.describe("The repository's owner."),
  repo: text.describe("The repository's name."),
  number: pr.describe("The PR's number."),
});

/** Throws an error that names the first faulty parameter, and lists them all. */
export function parseParameters<Schema extends z.ZodObject>(schema: Schema, values: unknown): z.output<Schema> {
  const result = schema.safeParse(values, { error: ({ input }) => (input === undefined ? 'is required' : undefined) });
  if (result.success) return result.data;
  const known = Object.keys(schema.shape).join(', ') || 'none';
  const [first, ...others] = result.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((parameter) => ({ parameter, detail: `is not a parameter of this route, which takes ${known}` }))
      : [{ parameter: String(issue.path[0] ?? 'body'), detail: issue.message }],
  );
  throw new ParameterError(first?.parameter ?? 'body', first?.detail ?? 'is not valid', others);
}

/** A PR's URL also says which repository is meant. */
function withRepoOfPull(values: Record<string, unknown>): Record<string, unknown> {
  const named = typeof values.pr === 'string' ? readPull(values.pr)?.repo : undefined;
  if (named === undefined) return values;
  const { repo = named } = values;
  if (String(repo).toLowerCase() === named.toLowerCase()) return { ...values, repo };
  throw new ParameterError('pr', `is a PR of ${named}, and not of ${repo}`);
}

/** An empty value, as a form sends for a blank field, counts as absent. Only `verdict` may be repeated. */
export function parseQuery<Schema extends z.ZodObject>(
  schema: Schema,
  query: Record<string, string | string[] | undefined>,
  now: Instant,
): z.output<Schema> {
  const entries = Object.entries(query).flatMap(([parameter, given = []]) => {
    const values = [...new Set([given].flat().map((value) => asTyped(value).trim()))].filter((value) => value !== '');
    if (values.length > 1 && parameter !== 'verdict') throw new ParameterError(parameter, 'is given more than once');
    if (values.length === 0) return [];
    return [[parameter, TIME_PARAMETERS.includes(parameter) ? readStorableTime(values.join(), now) : values.join()]];
  });
  return parseParameters(schema, withRepoOfPull(Object.fromEntries(entries)));
}

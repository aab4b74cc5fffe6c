import { z } from 'zod';
import { ANSWERS } from '../../../model/answer.js';
import { VERDICTS } from '../../../model/judgement.js';

// A schema's input is what travels, and its output is the model: a response is made by encoding.

export const time = z.codec(z.string().meta({ format: 'date-time' }), z.number(), {
  decode: Date.parse,
  encode: (instant) => new Date(instant).toISOString(),
});

export const rowId = z.codec(z.string(), z.number(), { decode: Number, encode: String });

/** A log can claim any number, and one absurd claim must not fail a whole list. */
export const reportedCount = z.codec(z.int(), z.custom<number>(), {
  decode: Number,
  encode: (count) => (Number.isSafeInteger(count) ? count : 0),
});

/** For a named schema. `.nullable()` would make the shared component itself nullable, or the reference refuse null. */
export function orNull<Schema extends z.ZodType>(schema: Schema) {
  return z.union([schema, z.null()]);
}

export const link = z.string().meta({ format: 'uri' });

export const FLAKE_KINDS = ['test', 'job'] as const;
export const FAILURE_STATUSES = ['failed', 'flaked'] as const;
export const RUN_STATES = ['pending', 'ingested', 'abandoned'] as const;
export const RUN_RESULTS = ['success', 'failure', 'error', 'aborted', 'conflict'] as const;

export const verdict = z.enum(VERDICTS);
export const flakeKind = z.enum(FLAKE_KINDS).describe('`job`: a run failed with no test to blame.');
export const failureStatus = z.enum(FAILURE_STATUSES).describe('`flaked`: passed on a retry in the same run.');
export const runState = z.enum(RUN_STATES);
export const runResult = z.enum(RUN_RESULTS).describe('`aborted` and `conflict` count for nothing.');
export const runType = z.enum(['presubmit', 'batch', 'postsubmit', 'periodic']);

export const links = z.object({ self: link.describe('In this API.'), page: link.describe('In the dashboard.') });

export const tally = z.object({ failures: z.int(), executions: z.int() });
export const dayTally = z.object({ day: z.string().meta({ format: 'date' }), ...tally.shape }).meta({ id: 'Day' });

export const counts = z
  .object({ passed: reportedCount, failed: reportedCount, flaked: reportedCount, skipped: reportedCount })
  .meta({ id: 'Counts' });

export const pulls = z
  .array(z.object({ number: z.int(), sha: z.string(), author: z.string().optional() }))
  .describe('Empty for merged code.');

export const runRef = z
  .object({
    id: rowId,
    job: z.string(),
    build: z.string(),
    type: runType,
    startedAt: time,
    finishedAt: time,
    branch: z.string().nullable(),
    base: z.string().nullable().describe('The base commit.'),
    pulls,
    url: link.describe('In Spyglass.'),
  })
  .meta({ id: 'RunRef', description: 'A run, as evidence cites it.' });

export const flakeRef = z
  .object({ id: z.string(), title: z.string(), verdict: verdict.nullable().describe('Null until it is judged.') })
  .meta({ id: 'FlakeRef', description: 'A flake, named beside something else.' });

export const issue = z
  .object({
    repo: z.string(),
    number: z.int(),
    url: link,
    title: z.string().nullable().describe('Like `assignees`, given only from a public tracker.'),
    assignees: z.array(z.string()),
    state: z.enum(['open', 'closed']),
    ours: z.boolean().describe("False for a person's issue that was adopted."),
    closedAt: time.nullable(),
    closedAs: z.enum(['fixed', 'duplicate', 'not-planned', 'other']).nullable(),
    fix: z
      .object({ commit: z.string(), pull: z.int().nullable(), at: time })
      .nullable()
      .describe('The commit that last closed it.'),
    recurredAt: time.nullable().describe('When the flake came back after the issue was closed.'),
    needsBackport: z.array(z.string()).describe('Release branches that still fail and lack the fix.'),
    openFixes: z.array(z.int()).describe("The open PRs of the flake's repo that say that they fix it."),
  })
  .meta({ id: 'Issue', description: "The issue that speaks for a flake: its own, or its lead's." });

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe('Give it as `cursor` for the next page. Null on the last.'),
  });
}

export const problemDocument = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe('The cause.'),
    parameter: z.string().optional().describe('The first parameter at fault.'),
    errors: z.array(z.object({ parameter: z.string(), detail: z.string() })).optional(),
    candidates: z
      .array(z.object({ kind: z.enum(['flake', 'run']), id: z.string(), label: z.string() }))
      .optional()
      .describe('What an ambiguous name may mean.'),
  })
  .meta({ id: 'Problem', description: 'An error, as in RFC 9457.' });

/** What every answer has. */
export const answerFields = {
  answer: z.enum(ANSWERS).describe('`unknown` is "cannot tell". A command exits 0 on a yes, 3 on a no and 4 on that.'),
  unknown: z.array(z.string()).describe('What is missing for a yes. A no outranks these.'),
};
export const printedFields = {
  markdown: z.string().describe('The answer in words, to paste. What logs wrote is set as code.'),
  text: z.string().describe('The same for a terminal, with no links.'),
};

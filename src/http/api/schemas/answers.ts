import { z } from 'zod';
import { AUDIT_STATUSES } from '../../../advice/audit.js';
import { FIX_STATES } from '../../../issues/fix.js';
import { pullFailure, pullFixes } from './advice.js';
import { answerFields, failureStatus, issue, links, orNull, printedFields, runRef, time, verdict } from './basics.js';
import { flakeQuarantine, stage } from './flakes.js';

const flakeNote = z.object({ id: z.string(), title: z.string(), verdict, stage, issue: orNull(issue), links });

export const check = z
  .object({
    repo: z.string(),
    pull: z.int().nullable(),
    head: z.string().nullable().describe('The commit of the PR that the answer is about.'),
    ...answerFields,
    hasNew: z.boolean().describe('A failure is new or may be, or the PR does not merge. False only on a yes.'),
    failures: z.array(
      pullFailure.extend({
        job: z.string().nullable(),
        isNew: z.boolean().describe('It is `new`, `repeated` or `unknown`, and no retry saved it.'),
        passedOnRetry: z.boolean(),
        nameless: z.boolean().describe('The text does not name its test, so only the error was compared.'),
      }),
    ),
    passed: z.array(z.string()).describe("The PR's jobs whose latest run passed."),
    unfinished: z.array(z.string()).describe('Those that are running, were aborted or could not be read.'),
    conflicts: z.array(z.string()).describe('Those that ended in a merge conflict.'),
    retest: z.array(z.string()).describe('What reruns the jobs that only known flakes failed.'),
    fixes: pullFixes,
    ...printedFields,
  })
  .meta({ id: 'Check', description: 'Which failures are known, and which are new.' });

const storable = z.string().transform((text) => text.replaceAll('\0', ''));

export const failuresToCheck = z.object({
  failures: z.array(
    z.object({
      name: storable.nullable().describe('Null for what ended a run with no test to blame.'),
      message: storable,
      suite: storable.nullable().default(null),
      location: storable.nullable().default(null),
      status: failureStatus.default('failed'),
      nameless: z.boolean().default(false).describe("It is a test's failure, but the test is not named."),
    }),
  ),
  unknown: z
    .array(storable)
    .max(100)
    .default([])
    .describe('Why failures may be missing, such as a file that is cut off.'),
  job: storable.optional().describe("As the run's own metadata names it. Unlike the parameter, it need not be known."),
});

const cost = {
  retests: z.int().describe('The runs of PRs that flakes failed.'),
  minutesLost: z.number().describe('The length of all the runs that they failed.'),
};
const figures = z.object({
  runs: z.int(),
  failedRuns: z.int(),
  mergedRuns: z.int(),
  failedMergedRuns: z.int(),
  flakes: z.int(),
  ...cost,
});
const listOf = <Item extends z.ZodType>(item: Item) => z.object({ items: z.array(item), total: z.int() });
const listed = listOf(flakeNote);
const inQuarantine = listOf(flakeNote.extend({ quarantine: flakeQuarantine }));

export const report = z
  .object({
    repo: z.string(),
    branch: z.string().nullable(),
    since: time,
    until: time,
    ...answerFields,
    healthy: z.boolean().describe('Nothing is `red` or `broken`, and no evidence is missing. True only on a yes.'),
    results: z
      .array(z.object({ run: runRef, passed: z.boolean() }))
      .describe("The run behind each job's result: its newest, of its newest commit of merged code."),
    mergedJobs: z.int().describe('How many jobs have tested merged code.'),
    red: z
      .array(z.object({ run: runRef, flakes: z.array(flakeNote) }))
      .describe('Latest runs of merged code that failed.'),
    broken: z.array(flakeNote.extend({ since: time, branch: z.string().nullable() })),
    costliest: z.array(
      flakeNote.extend({
        ...cost,
        failures: z.int(),
        failuresBefore: z.int(),
        followers: z.int().describe('How many others fail together with it, and are not listed.'),
      }),
    ),
    new: listed,
    fixed: listOf(
      flakeNote.extend({
        fix: z
          .object({ state: z.enum(FIX_STATES), pull: z.int().nullable(), at: time, heldAt: time.nullable() })
          .nullable(),
      }),
    ).describe('Those whose fix merged or was shown to hold in the period, or that were shown gone without one.'),
    back: listed,
    quarantined: inQuarantine.describe('Those whose specs are skipped now.'),
    returned: inQuarantine.describe('Those whose quarantine ended in the period.'),
    now: figures,
    before: figures.describe('Of a period of the same length that ends at `since`.'),
    ...printedFields,
  })
  .meta({ id: 'Report', description: "A repository's or a branch's health." });

const citation = issue.pick({ number: true, url: true, title: true, assignees: true });

export const audit = z
  .object({
    repo: z.string(),
    ...answerFields,
    syncedAt: time.describe('When the tracker was last read.'),
    notes: z.array(z.string()),
    issues: z.array(
      citation.extend({
        status: z
          .enum(AUDIT_STATUSES)
          .describe(
            '`quiet`: it has run enough without failing. `unseen`: no recent run knows its test. `unknown`: it would be one of those, but runs were not read.',
          ),
        reason: z.string(),
        tests: z.array(z.string()).describe('The known tests that it names.'),
        flakeIds: z.array(z.string()).describe('The flakes that it reports.'),
        lastFailedAt: time.nullable(),
        passes: z.int().describe('Since then, counted up to 2,000.'),
      }),
    ),
    duplicates: z.array(z.object({ numbers: z.array(z.int()), reason: z.string() })),
    unreported: z
      .array(flakeNote.extend({ reason: z.string() }))
      .describe('Flakes that deserve an issue and have none open.'),
    ...printedFields,
  })
  .meta({ id: 'Audit', description: "The tracker's open flake issues, held against the runs." });

export const backtest = z
  .object({
    repo: z.string(),
    since: time,
    until: time,
    caught: z.array(
      citation.extend({
        createdAt: time,
        flakeId: z.string(),
        openedAt: time.describe('When Flakehound would have opened it.'),
        minutesSooner: z.int().describe('Negative where the person was quicker.'),
      }),
    ),
    missed: z.array(citation.extend({ createdAt: time, flakeId: z.string().nullable(), reason: z.string() })),
    extra: z.array(z.object({ id: z.string(), title: z.string(), openedAt: time })).describe('What nobody reported.'),
    medianMinutesSooner: z.int().nullable(),
    caveats: z.array(z.string()).describe('Where hindsight enters, and what is left out.'),
    ...printedFields,
  })
  .meta({ id: 'Backtest', description: "People's flake issues, beside those that Flakehound would have opened." });

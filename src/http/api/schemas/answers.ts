import { z } from 'zod';
import { pullFailure } from './advice.js';
import { failureStatus, issue, links, orNull, runRef, time, verdict } from './basics.js';

const markdown = z.string().describe('The answer in words, as the command prints it. What logs wrote is set as code.');

const flakeNote = z.object({ id: z.string(), title: z.string(), verdict, issue: orNull(issue), links });

export const check = z
  .object({
    repo: z.string(),
    pull: z.int().nullable(),
    hasNew: z.boolean().describe('A failure is new, or the PR does not merge. `check` then exits 3.'),
    failures: z.array(
      pullFailure.extend({
        job: z.string().nullable(),
        isNew: z.boolean().describe('It is `new` or `repeated`, and no retry saved it.'),
        passedOnRetry: z.boolean(),
      }),
    ),
    passed: z.array(z.string()).describe("The PR's jobs whose latest run passed."),
    unfinished: z.array(z.string()).describe('Those that are running, or were aborted.'),
    conflicts: z.array(z.string()).describe('Those that ended in a merge conflict.'),
    retest: z.array(z.string()).describe('What reruns the jobs that only known flakes failed.'),
    markdown,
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
    }),
  ),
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
const listed = z.object({ items: z.array(flakeNote), total: z.int() });

export const report = z
  .object({
    repo: z.string(),
    branch: z.string().nullable(),
    since: time,
    until: time,
    healthy: z.boolean().describe('Nothing is `red` or `broken`. Otherwise `report --check` exits 3.'),
    mergedJobs: z.int().describe('How many jobs have tested merged code.'),
    red: z
      .array(z.object({ run: runRef, flakes: z.array(flakeNote) }))
      .describe('Latest runs of merged code that failed.'),
    broken: z.array(flakeNote.extend({ since: time, branch: z.string().nullable() })),
    costliest: z.array(flakeNote.extend({ ...cost, failures: z.int(), failuresBefore: z.int() })),
    new: listed,
    fixed: listed,
    back: listed,
    now: figures,
    before: figures.describe('Of a period of the same length that ends at `since`.'),
    markdown,
  })
  .meta({ id: 'Report', description: "A repository's or a branch's health." });

import { z } from 'zod';
import { JOB_ADVICE, JOB_STATES } from '../../../advice/check.js';
import { STANDINGS } from '../../../advice/classify.js';
import { OMISSIONS, type Omission, QUARANTINE_REASONS } from '../../../advice/quarantine.js';
import { EXEMPTIONS, type Exemption } from '../../../advice/skip-list.js';
import { PULL_FIX_STATES } from '../../../judge/pull-progress.js';
import {
  answerFields,
  issue,
  link,
  links,
  orNull,
  printedFields,
  rowId,
  runRef,
  tally,
  time,
  verdict,
} from './basics.js';
import { flakeQuarantine, rate } from './flakes.js';

export const standing = z
  .enum(STANDINGS)
  .describe(
    '`new`: nothing shows that it fails without this change. `repeated`: a known flake, but more often on one commit ' +
      'than its rate explains. `unknown`: cannot tell. `broken`: it fails without this change too. `flaky`: a rerun ' +
      'should pass. `ignored`: by a rule.',
  );

export const pullFailure = z.object({
  standing,
  reason: z.string().describe('Why it has that standing.'),
  test: z.string().nullable().describe('Null when the job failed with no test to blame.'),
  otherTests: z.int().describe('How many more tests of the run failed from this cause.'),
  location: z.string().nullable(),
  headline: z.string(),
  flake: z
    .object({
      id: z.string(),
      title: z.string(),
      verdict,
      rate,
      windowDays: z.number(),
      issue: orNull(issue),
      links,
    })
    .nullable(),
});

export const pullFixes = z
  .array(
    z.object({
      issue: z.int(),
      flakeId: z.string(),
      state: z.enum(PULL_FIX_STATES),
      reason: z.string(),
      passes: z.int().describe("On the PR's head, in the jobs that the flake has failed."),
      failures: z.int().describe('On that head, in any job.'),
      needed: z.int().nullable().describe('How many passes in all rule out luck.'),
      missing: z.int().nullable().describe('How many more that takes.'),
      skipped: z.boolean().describe('The jobs whose passes would count skip the test.'),
      rerun: z.array(z.string()).describe('What runs those jobs once more.'),
    }),
  )
  .describe('How an open PR stands with the flake of each issue that it cites. It has no bearing on `answer`.');

export const pullReport = z
  .object({
    repo: z.string(),
    number: z.int(),
    ...answerFields,
    head: z
      .string()
      .nullable()
      .describe('The commit that the answer is about. Null if none of its runs could be read.'),
    jobs: z
      .array(z.object({ job: z.string(), runId: rowId, startedAt: time, state: z.enum(JOB_STATES) }))
      .describe("Each job's very latest run on `head`. The PR is green only when all have `passed`."),
    passed: z.array(z.string()).describe('The jobs whose latest run with a result passed.'),
    failed: z.array(
      z.object({
        job: z.string(),
        run: runRef,
        advice: z.enum(JOB_ADVICE).describe('`retest`: only known flakes failed. `wait`: a breakage is in the way.'),
        command: z.string().describe('The Prow command that runs it again.'),
        conflict: z.boolean().describe('It ended in a merge conflict.'),
        failures: z.array(pullFailure),
      }),
    ),
    retest: z.array(z.string()).describe('The `/test` lines of the jobs that only known flakes failed.'),
    addedFlakes: z
      .array(pullFailure)
      .describe('Tests that only this PR has, and that failed and then passed on `head`.'),
    fixes: pullFixes,
    links,
  })
  .meta({ id: 'PullReport', description: "How a PR's latest head stands." });

const quarantineItem = z.object({
  id: z.string(),
  job: z.string(),
  name: z.string(),
  suite: z.string().nullable(),
  lookalikes: z
    .array(z.string())
    .optional()
    .describe('With no `suite`: other specs whose text ends in its name. `skip` spares them.'),
  reason: z.enum(QUARANTINE_REASONS).describe('`unsupported`: the record shows that it has never passed on the job.'),
  confined: z.boolean().describe('The trouble is particular to this job or its platform.'),
  declaredAt: z.string().nullable().describe('`path:line` of its `It`.'),
  sourceUrl: link.nullable(),
  ...tally.shape,
  prsBlocked: z.int().describe('With `minutesLost`, what its flake has cost in 14 days, on all jobs.'),
  minutesLost: z.number(),
  approved: z.boolean().describe('Whether it is among `quarantined`.'),
  lastFailure: runRef,
  flakeId: z.string(),
  issue: orNull(issue),
  links: z.object({ flake: link }),
});

export const quarantine = z
  .object({
    repo: z.string(),
    branch: z.string().nullable().describe('The branch that the list is for.'),
    job: z.string().nullable(),
    pull: z.int().nullable(),
    hasRuns: z
      .boolean()
      .describe('False when no run of the job or repository is known, so that the list says nothing.'),
    items: z.array(quarantineItem).describe('The candidates, approved or not. One for each spec and job.'),
    quarantined: z
      .array(
        z.object({
          name: z.string(),
          suite: z.string().nullable(),
          ...flakeQuarantine.pick({ by: true, since: true }).shape,
          flakeId: z.string().nullable(),
          issue: orNull(issue),
          runsBecause: z
            .enum(Object.keys(EXEMPTIONS) as Exemption[])
            .nullable()
            .describe('Null if `skip` matches it.'),
        }),
      )
      .describe('The specs that a person has approved skipping.'),
    label: z.string().describe('The label that approves.'),
    leftOut: z
      .array(
        z.object({
          name: z.string(),
          reason: z.enum(Object.keys(OMISSIONS) as Omission[]),
          why: z.string(),
          jobs: z.array(z.string()),
          flakeId: z.string(),
          issue: orNull(issue),
        }),
      )
      .describe('What fails, but is not worth skipping.'),
    skipped: z
      .array(
        z.object({
          name: z.string(),
          suite: z.string().nullable(),
          jobs: z.array(z.string()),
          since: time,
          ranBefore: z
            .boolean()
            .describe('False if no stored run executed it, so that it may have been skipped for longer.'),
          flakeId: z.string().nullable(),
          issue: orNull(issue),
        }),
      )
      .describe('What the project skips today, at most 200.'),
    next: z.null().describe('The list is always whole.'),
    skip: z.string().describe("For Ginkgo's `--skip`. It matches only approved specs."),
    ginkgoCommand: z.string().nullable().describe("The repo's `ginkgo_command`, or of several the one for `.`."),
    ...printedFields,
  })
  .meta({ id: 'Quarantine', description: 'The specs to skip, and those that are proposed.' });

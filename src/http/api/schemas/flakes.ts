import { z } from 'zod';
import { FILING_STATES } from '../../../issues/coverage.js';
import { FIX_STATES } from '../../../issues/fix.js';
import { STAGES } from '../../../issues/stage.js';
import { ATTRIBUTIONS } from '../../../model/judgement.js';
import { APPROVALS, QUARANTINE_ENDINGS, type QuarantineEnding } from '../../../model/quarantine.js';
import {
  dayTally,
  failureStatus,
  flakeKind,
  issue,
  link,
  links,
  orNull,
  rowId,
  runRef,
  tally,
  time,
  verdict,
} from './basics.js';
import { failure } from './failures.js';

const rateFields = {
  ...tally.shape,
  rate: z.number(),
  low: z.number().describe('With `high`, the 95% Wilson interval.'),
  high: z.number(),
};

export const rate = z.object(rateFields).meta({ id: 'Rate' });

const resolution = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('breakage-ended'), passesSince: z.int() }),
  z.object({ kind: z.literal('passes'), passesSince: z.int(), passesNeeded: z.number() }),
  z.object({ kind: z.literal('retired'), passesSince: z.int() }),
  z.object({ kind: z.literal('removed') }),
  z.object({
    kind: z.literal('quiet'),
    days: z.number(),
    lacksPass: z.boolean().optional().describe('Nothing has passed since, so its issue stays open.'),
  }),
]);

const breakage = z
  .object({
    length: z.int().describe('Failures in a row.'),
    since: time,
    endedAt: time.nullable(),
    isOngoing: z.boolean(),
    jobs: z.array(z.string()),
    lastGood: orNull(runRef),
    firstBad: runRef,
    unsupported: z.boolean().describe('The record shows that it never passed on these jobs, so it is no regression.'),
  })
  .meta({ id: 'Breakage', description: 'An unbroken streak of failures.' });

const company = z
  .object({
    lead: z
      .object({ id: z.string(), issue: orNull(issue) })
      .nullable()
      .describe('The flake whose issue covers it, since they fail together.'),
    followers: z.int().describe('How many flakes its own issue covers besides it.'),
    held: z.string().nullable().describe('Why the last sync gave it no issue although it deserves one, such as a cap.'),
  })
  .meta({ id: 'Company', description: 'How a flake stands to those that it fails together with, and to the caps.' });

const upstream = z
  .object({
    repo: z.string(),
    issue: z
      .object(issue.shape)
      .pick({ repo: true, number: true, url: true, state: true, closedAs: true, fix: true })
      .nullable(),
    flake: z.object({ id: z.string(), verdict }).nullable().describe('Set if the upstream is watched too.'),
  })
  .meta({ id: 'Upstream', description: 'What the upstream project knows of the same failure.' });

export const stage = z.enum(STAGES).describe('How far the work on it has come.');

export const flakeQuarantine = z
  .object({
    by: z.enum(APPROVALS).describe('`job-rule`: a rule that names the jobs to skip it on.'),
    since: time.nullable().describe('Null for a rule that no sync has had yet.'),
    ended: z
      .object({ why: z.enum(Object.keys(QUARANTINE_ENDINGS) as QuarantineEnding[]), at: time })
      .nullable()
      .describe('Null while it is in force.'),
  })
  .meta({ id: 'FlakeQuarantine', description: "A person's approval to skip a flake's specs." });

const flakeFields = {
  id: z.string().describe('Lasts. After a merge, the old id gives the survivor.'),
  repo: z.string(),
  kind: flakeKind,
  title: z.string().describe("Its test's name; for a cause that many tests share, or a `job` flake, the error."),
  error: z.string().nullable().describe('The line that best names its latest error.'),
  verdict,
  summary: z.string().describe('Why it has this verdict, in a sentence.'),
  rank: z.number().describe('Higher is worse.'),
  judgedAt: time,
  firstSeen: time,
  lastSeen: time,
  lastExecuted: time.describe('When its test last ran, passing or not.'),
  skippedSince: time
    .nullable()
    .describe("Set when its jobs' latest runs skip its test. Silence since then proves nothing."),
  unwatchedSince: time.nullable().describe('Set when its jobs have not been watched since then.'),
  windowDays: z.number().describe('Rates, PRs blocked and time lost cover this many days before `judgedAt`.'),
  onset: z
    .object({ firstFailure: runRef, passesBefore: z.int() })
    .nullable()
    .describe(
      'Set when the passes before show that it began then. Rates, `rank` and `progress` leave out earlier runs.',
    ),
  pointsToInfrastructure: z
    .boolean()
    .describe('Its error is a trouble of the infrastructure, so no commit is suspected of its start.'),
  rate,
  unsampledRuns: z.int().describe('Green runs that `rate` leaves out, since their large reports were not read.'),
  isInfrastructure: z.boolean().describe('Most of its runs have the class `infrastructure`.'),
  byDay: z.array(dayTally).describe('Each UTC day of the window, oldest first.'),
  prsBlocked: z.int(),
  minutesLost: z.number(),
  independentFailures: z.int().describe('What `min_failures` counts.'),
  onlyInPull: z.int().nullable().describe('Set when its test has only ever run in this PR.'),
  confinedTo: z
    .object({ label: z.string().nullable(), jobs: z.array(z.string()) })
    .nullable()
    .describe('Set when it is significantly confined to some jobs.'),
  breakage: orNull(breakage).describe('The latest one, going on or ended.'),
  breakages: z.array(breakage).describe('The latest few. Several branches may be broken at once.'),
  progress: z
    .object({
      passes: z.int().describe('Since its last failure, on the jobs that it failed.'),
      needed: z.int().nullable().describe('How many rule out luck.'),
      chance: z.number().describe('That it would have passed so often if it were still there.'),
      hasGap: z.boolean().describe('A gap in the record may hide failures, so that these prove nothing.'),
    })
    .describe('How near it is to being shown gone.'),
  resolution: resolution.nullable().describe('Why it counts as resolved.'),
  issue: orNull(issue),
  stage,
  quarantine: orNull(flakeQuarantine),
  externalIssue: link.nullable().describe('The issue outside its tracker that a rule gives it to.'),
  upstream: orNull(upstream),
  company,
  links: links.extend({ failures: link }),
};

export const flake = z.object(flakeFields).meta({ id: 'Flake', description: 'Failures that share a cause.' });

export const proof = z
  .discriminatedUnion('kind', [
    z.object({ kind: z.literal('retry') }),
    z.object({ kind: z.literal('retest'), pass: runRef, sameBase: z.boolean() }),
    z.object({ kind: z.literal('merged'), before: runRef, after: runRef }),
    z.object({ kind: z.literal('spread'), witnesses: z.int().describe('The unrelated changes that it has struck.') }),
  ])
  .describe('Why the failure did not come from the change under test.');

const occurrence = z
  .object({
    run: runRef,
    status: failureStatus,
    proof: proof.nullable(),
    missing: z.string().nullable().describe('Without a proof: what is missing.'),
    attribution: z.enum(ATTRIBUTIONS).describe("What it is put down to. `own`: its PR's own change."),
    inBreakage: z.boolean(),
    blamedOnPull: z.boolean().describe('The evidence points at its PR, so it counts toward nothing.'),
  })
  .meta({ id: 'Occurrence', description: 'A run in which a flake showed.' });

const gridCell = z.object({
  runId: rowId,
  startedAt: time,
  outcome: z.enum(['passed', 'failed', 'flaked', 'other']).describe('`other`: it failed from another cause.'),
});

const fix = z
  .object({
    state: z.enum(FIX_STATES),
    title: z.string(),
    detail: z.string(),
    commit: z.string(),
    pull: z.int().nullable(),
    at: time,
    heldAt: time.nullable().describe('When the run that proved it ended.'),
    cleanRuns: z.int().describe('Runs that held the fix and passed the test, since it last failed on such code.'),
    neededRuns: z.int().nullable().describe('How many it takes to rule out luck, at its rate before the fix.'),
    daysLeft: z.int().nullable(),
    failedWithFix: z.array(runRef),
    needsBackport: z.array(z.string()),
  })
  .meta({ id: 'Fix', description: 'Whether a fix worked.' });

export const flakeDetail = z
  .object({
    ...flakeFields,
    byBranch: z.array(z.object({ branch: z.string(), ...rateFields })),
    byJob: z.array(z.object({ job: z.string(), ...rateFields })),
    occurrences: z.array(occurrence).describe('The evidence, newest first and bounded.'),
    tests: z
      .array(z.object({ id: rowId, name: z.string(), suite: z.string().nullable(), failures: z.int() }))
      .describe('The tests of its latest failures, most often hit first.'),
    latestFailure: orNull(failure).describe('Null once all its failures have been pruned.'),
    grid: z
      .array(z.object({ job: z.string(), cells: z.array(gridCell) }))
      .describe('Its latest passes and failures on its worst jobs, newest first.'),
    fix: orNull(fix).describe('Set once a commit has closed its issue.'),
    draft: z
      .object({ title: z.string(), body: z.string() })
      .nullable()
      .describe('While it has no issue: the one that would be filed.'),
    notFiled: z.string().nullable().describe('While it has no issue of its own: why not.'),
    filing: z
      .enum(FILING_STATES)
      .nullable()
      .describe('While it has no issue of its own: how strong the case for one is.'),
    together: z.array(flake).describe('Up to 50 others that it fails together with, the lead first.'),
  })
  .meta({ id: 'FlakeDetail', description: 'A flake with its evidence.' });

const section = z
  .object({
    items: z.array(flake),
    total: z.int(),
    more: z.boolean().describe('`/v1/flakes?section=` lists them all.'),
  })
  .meta({ id: 'Section' });

export const overview = z
  .object({
    broken: section,
    new: section,
    recurred: section,
    needsBackport: section,
    worst: section,
    other: section,
    quiet: section,
    counts: z.object({ broken: z.int(), flaky: z.int(), suspect: z.int(), resolved: z.int() }),
    lastIngestedAt: time.nullable(),
  })
  .meta({ id: 'Overview', description: "The dashboard's morning page." });

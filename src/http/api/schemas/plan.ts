import { z } from 'zod';
import type { CurrentJudgement } from '../../../model/judgement.js';
import type { PlannedAction } from '../../../tasks/plan.js';
import { flakeKind, time, verdict } from './basics.js';
import { rate } from './flakes.js';

const ACTIONS: Record<PlannedAction['action'], string> = {
  open: 'file a new issue',
  hold: 'it deserves one, but a cap is in the way',
  adopt: "comment on a person's issue that reports it",
  update: 'bring our text up to date',
  reopen: 'it is back',
  backport: 'say that a release branch lacks the fix',
  split: "reply to a collaborator's `/flakehound split`, and do as it asks",
  held: 'say that its fix has held',
  close: 'close the issue',
  comment: 'post a comment that is still owed',
  merge: 'join two flakes, as one issue duplicates the other',
  unmerge: 'take that back',
};

const instant = z.number().describe('In milliseconds since 1970.');
const asInFlake = <Schema extends z.ZodType>(schema: Schema): Schema => schema.describe('As in `FlakeDetail`.');
const evidence = z.looseObject({});
const flag = (meaning: string) => z.boolean().optional().describe(meaning);

/** The compiler sees to it that a new field of a judgement is described here. */
const judgementFields = {
  verdict,
  summary: z.string().describe('Why it has this verdict, in a sentence.'),
  judgedAt: instant,
  firstSeen: instant,
  lastSeen: instant,
  lastExecuted: instant,
  standsUntil: instant.optional().describe('Until then, the runs that were not read cannot have ended it.'),
  skippedSince: instant.optional(),
  unwatchedSince: instant.nullable(),
  windowDays: asInFlake(z.number()),
  rate,
  byBranch: asInFlake(z.array(evidence)),
  byJob: asInFlake(z.array(evidence)),
  byDay: asInFlake(z.array(evidence)),
  unsampledRuns: asInFlake(z.number().optional()),
  onset: asInFlake(evidence.optional()),
  pointsToInfrastructure: asInFlake(z.boolean().optional()),
  isRepoIdle: z.literal(true).optional(),
  isInfrastructure: asInFlake(z.boolean().optional()),
  occurrences: z
    .array(evidence)
    .describe("Each cited failure's `run`, `status`, `attribution`, `proof` and `missing`."),
  attributions: z.record(z.string(), z.number()).describe('How many of its failed runs have each attribution.'),
  hasSoleAuthor: z.boolean().describe("One author's PRs are all that show it."),
  jobs: z.array(z.string()).describe('Those that it failed in the window that ends at its last failure.'),
  progress: asInFlake(evidence),
  independentFailures: asInFlake(z.number()),
  onlyInPull: asInFlake(z.number().nullable()),
  prsBlocked: asInFlake(z.number()),
  minutesLost: asInFlake(z.number()),
  confinedTo: asInFlake(evidence.nullable()),
  breakage: asInFlake(evidence.nullable()),
  breakages: asInFlake(z.array(evidence)),
  resolution: asInFlake(evidence.nullable()),
  unfit: z.string().optional().describe("Why a job's error makes no issue: `no-cause` or `one-author`."),
  regroupedAfter: instant
    .optional()
    .describe('Since a regrouping, only a run that started after this opens or closes its issue.'),
  awaitsPoll: flag('The record of its jobs was behind.'),
  isSettled: flag('Time alone can no longer change the verdict.'),
  externalIssue: asInFlake(z.string().optional()),
  rank: asInFlake(z.number()),
} satisfies Record<keyof CurrentJudgement, z.ZodType>;

// Loose, so that `plan --server` prints all that a newer service says.
const judgement = z.looseObject(judgementFields).meta({
  id: 'Judgement',
  description: 'A verdict with its evidence. Its times are milliseconds, and its ids numbers.',
});

const plannedFlake = z.looseObject({
  id: z.string().describe('Its id in `/v1/flakes`.'),
  kind: flakeKind,
  title: z.string().describe("Its test's name, or its error."),
  verdict: verdict.describe('Judged afresh for this plan.'),
  lead: z.string().nullable().describe('The id of the flake whose issue it shares, since they fail together.'),
  followers: z.array(z.string()).describe('The ids of the flakes that share its issue.'),
  judgement,
});

const planned = {
  repo: z.string().describe('The repository whose runs show the flake.'),
  reason: z.string().describe('Why, in a sentence.'),
};

const failure = z.object({
  job: z.string().describe("Its run's job."),
  build: z.string().describe("Its run's build id."),
  test: z.string().nullable().describe('Null for a failure with no test to blame.'),
});

const action = z
  .looseObject({
    action: z.enum(Object.keys(ACTIONS) as PlannedAction['action'][]).describe(
      Object.entries(ACTIONS)
        .map(([name, meaning]) => `\`${name}\`: ${meaning}.`)
        .join(' '),
    ),
    ...planned,
    issue: z.int().nullable().describe('The number of the issue that it changes. Null for a new one.'),
    title: z.string().describe("The issue's title, or else the flake's."),
    body: z.string().describe("The issue's or the comment's Markdown. Empty for a change in a private tracker."),
    flake: plannedFlake
      .extend({ failures: z.array(failure).describe("Its own failures and its followers'.") })
      .describe('The flake that it is about.'),
  })
  .meta({ id: 'PlannedAction', description: 'One thing that a sync would do on GitHub.' });

const board = z
  .looseObject({
    action: z.enum(['open', 'update']),
    reason: planned.reason,
    issue: z.int().nullable().describe("The board's number. Null for a new one."),
    title: z.string(),
    body: z.string().describe('Our part of it, in Markdown. Empty in a private tracker.'),
  })
  .meta({ id: 'PlannedBoard', description: 'What a sync would write to the board, by the issues as they are now.' });

export const plan = z
  .object({
    at: time.describe('It goes by the runs finished by then.'),
    repo: z.string(),
    notes: z.array(z.string()).describe('What the plan could not take into account.'),
    actions: z.array(action).describe('New issues first, worst first.'),
    board: board.nullable().default(null).describe('Null if there is none, or it is up to date.'),
    notFiled: z
      .array(z.looseObject({ ...planned, flake: plannedFlake }))
      .describe('The flakes that call for no action, whether or not they have an issue.'),
    runUrls: z
      .record(z.string(), z.string())
      .describe("The page of each run that a flake's evidence cites, by its id."),
  })
  .meta({ id: 'Plan', description: 'What `plan --json` prints, going by the issues already known.' });

import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, jsonb, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type {
  BoardRecord,
  Closing,
  Filing,
  Fix,
  FlakeIssueLink,
  Intent,
  IssueAddress,
  LastWrittenText,
  MirroredIssue,
  OwedComment,
  Split,
} from '../../model/issue.js';
import { instant } from './columns.js';
import { flakes } from './flakes.js';
import { repos } from './repos.js';

/** A repository that holds issues. Several repos may share one, and then its lease and its mirror too. */
export const trackers = pgTable('trackers', {
  /** `owner/name` in lower case. */
  name: text('name').primaryKey(),
  leaseHolder: text('lease_holder'),
  leaseUntil: instant('lease_until'),
  /** Numbers that webhooks named since the last sync. */
  hints: integer('hints').array().notNull().default([]),
  /** Null while that is not known. */
  isPrivate: boolean('is_private'),

  /** Every issue has been listed once. */
  complete: boolean('complete').notNull().default(false),
  /** The mirror holds every change made before this time. */
  listedThrough: instant('listed_through'),
  /** Where a listing that was cut short goes on. */
  resume: jsonb('resume').$type<{ url: string; startedAt: number; newest: number | null }>(),
  /** Of issues and PRs alike. */
  highestNumber: integer('highest_number').notNull().default(0),
  /** Raised whenever a person's issue appears or changes in a way that matching can see. */
  revision: integer('revision').notNull().default(0),
  board: jsonb('board').$type<BoardRecord>().notNull().default({}),

  lastWriteAt: instant('last_write_at'),
  hourStartedAt: instant('hour_started_at'),
  writesThisHour: integer('writes_this_hour').notNull().default(0),
  /** GitHub's rate limit: no request until then. */
  blockedUntil: instant('blocked_until'),
  failedSyncs: integer('failed_passes').notNull().default(0),
  syncedAt: instant('synced_at'),
  error: text('error'),
});

/** The mirror: a tracker's issues, without its PRs. */
export const trackerIssues = pgTable(
  'tracker_issues',
  {
    tracker: text('tracker').notNull(),
    number: integer('number').notNull(),
    title: text('title').notNull(),
    body: text('body').notNull(),
    author: text('author'),
    openedFor: text('opened_for'),
    isBoard: boolean('is_board').notNull().default(false),
    state: text('state').$type<MirroredIssue['state']>().notNull(),
    locked: boolean('locked').notNull(),
    labels: text('labels').array().notNull().default([]),
    labelTimes: jsonb('label_times').$type<MirroredIssue['labelTimes']>().notNull().default({}),
    assignees: text('assignees').array().notNull().default([]),
    comments: integer('comments').notNull(),
    spentComments: integer('spent_comments').notNull(),
    spokenAt: instant('spoken_at'),
    splits: jsonb('splits').$type<Split[]>().notNull().default([]),
    areCommandsRead: boolean('are_commands_read').notNull().default(false),
    createdAt: instant('created_at').notNull(),
    updatedAt: instant('updated_at').notNull(),
    closedAt: instant('closed_at'),
    closing: jsonb('closing').$type<Closing>(),
    fix: jsonb('fix').$type<Fix>(),
    movedTo: jsonb('moved_to').$type<IssueAddress>(),
    gone: text('gone').$type<NonNullable<MirroredIssue['gone']>>(),
    readAt: instant('read_at').notNull(),
  },
  (t) => [
    primaryKey({ columns: [t.tracker, t.number] }),
    index('tracker_issues_ours').on(t.tracker, t.openedFor).where(sql`${t.openedFor} is not null`),
    index('tracker_issues_split').on(t.tracker).where(sql`${t.splits} <> '[]'`),
  ],
);

/** One row for each `FlakeIssueLink`. */
export const flakeIssues = pgTable(
  'flake_issues',
  {
    flakeId: text('flake_id')
      .notNull()
      .references(() => flakes.id),
    tracker: text('tracker').notNull(),
    number: integer('number').notNull(),
    origin: text('origin').$type<FlakeIssueLink['origin']>().notNull(),
    duplicate: integer('duplicate'),
    mergedFlake: text('merged_flake'),
    retired: text('retired').$type<NonNullable<FlakeIssueLink['retired']>>(),
    linkedAt: instant('tied_at').notNull(),
    written: jsonb('written').$type<LastWrittenText>(),
    commentId: bigint('comment_id', { mode: 'number' }),
    owed: jsonb('owed').$type<OwedComment>(),
    closedAfter: instant('closed_after'),
    cannotReopen: boolean('cannot_reopen').notNull().default(false),
    recurredAt: instant('recurred_at'),
    backportsAsked: text('backports_asked').array().notNull().default([]),
    heldFix: text('held_fix'),
  },
  (t) => [
    primaryKey({ columns: [t.flakeId, t.tracker, t.number] }),
    index('flake_issues_by_issue').on(t.tracker, t.number),
  ],
);

/** One row for each `Filing`. */
export const filings = pgTable(
  'filings',
  {
    flakeId: text('flake_id')
      .notNull()
      .references(() => flakes.id),
    tracker: text('tracker').notNull(),
    intent: jsonb('intent').$type<Intent>(),
    note: text('note'),
    unmatched: text('unmatched'),
    waitingSince: instant('waiting_since'),
    failure: jsonb('setback').$type<NonNullable<Filing['failure']>>(),
  },
  (t) => [primaryKey({ columns: [t.flakeId, t.tracker] })],
);

/** One row for each `KnownPull`. */
export const pulls = pgTable(
  'pulls',
  {
    repoId: integer('repo_id')
      .notNull()
      .references(() => repos.id),
    number: integer('number').notNull(),
    cites: text('cites').array().notNull(),
    fixes: text('fixes').array().notNull(),
    createdAt: instant('created_at').notNull(),
    updatedAt: instant('updated_at').notNull(),
    closedAt: instant('closed_at'),
  },
  (t) => [
    primaryKey({ columns: [t.repoId, t.number] }),
    index('pulls_open').on(t.repoId).where(sql`${t.closedAt} is null`),
  ],
);

/** Our one comment on a PR. */
export const pullComments = pgTable(
  'pull_comments',
  {
    repoId: integer('repo_id')
      .notNull()
      .references(() => repos.id),
    pr: integer('pr').notNull(),
    commentId: bigint('comment_id', { mode: 'number' }),
    /** Of the text that we last wrote. */
    digest: text('digest'),
    /** What the PR's runs and their flakes were like when the comment was last considered. */
    stamp: text('stamp'),
    /** After a failure, when to try again. */
    retryAt: instant('retry_at'),
  },
  (t) => [primaryKey({ columns: [t.repoId, t.pr] })],
);

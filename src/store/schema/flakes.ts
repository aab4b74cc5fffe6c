import { sql } from 'drizzle-orm';
import { doublePrecision, index, integer, jsonb, pgTable, text } from 'drizzle-orm/pg-core';
import type { FlakeKind } from '../../model/flake.js';
import type { Judgement, Verdict } from '../../model/judgement.js';
import type { UpstreamSearch } from '../../model/upstream.js';
import { instant } from './columns.js';
import { repos } from './repos.js';

export const flakes = pgTable(
  'flakes',
  {
    /** Lower-case hex. It stands in issue markers and links, so a flake's row is never deleted. */
    id: text('id').primaryKey(),
    repoId: integer('repo_id')
      .notNull()
      .references(() => repos.id),
    kind: text('kind').$type<FlakeKind>().notNull(),
    /** After a merge, the survivor. Never a flake that is itself merged. */
    mergedInto: text('merged_into'),
    /** The issue that a rule gives it to. */
    ruleIssue: integer('rule_issue'),
    /** The same, as a URL, for an issue outside the repo's tracker. */
    externalIssue: text('external_issue'),
    /** Null until the repo's upstream has been searched for it. */
    upstream: jsonb('upstream').$type<UpstreamSearch>(),
    /** See the judgement's field of that name. */
    regroupedAfter: instant('regrouped_after'),
    /** Raised by whatever may change the verdict. Judging clears only the count that it saw. */
    dirty: integer('dirty').notNull().default(1),

    // Written by judging. A flake with no verdict has not been judged yet, or has lost all its failures to others.
    verdict: text('verdict').$type<Verdict>(),
    /** Its test's name; for a cause shared by many tests, or a `job` flake, the error. */
    title: text('title').notNull().default(''),
    rank: doublePrecision('rank').notNull().default(0),
    prsBlocked: integer('prs_blocked').notNull().default(0),
    firstSeen: instant('first_seen'),
    lastSeen: instant('last_seen'),
    judgedAt: instant('judged_at'),
    judgement: jsonb('judgement').$type<Judgement>(),
    /** The jobs whose next run may change the verdict, even a green one. */
    watchedJobs: text('watched_jobs').array(),
  },
  (t) => [
    index('flakes_by_rank').on(t.repoId, t.rank, t.id),
    index('flakes_all_by_rank').on(t.rank, t.id),
    index('flakes_by_verdict').on(t.verdict, t.rank, t.id),
    index('flakes_by_verdict_count').on(t.repoId, t.verdict).where(sql`${t.mergedInto} is null`),
    index('flakes_by_last_seen').on(t.lastSeen, t.id),
    index('flakes_by_first_seen').on(t.firstSeen, t.id),
    index('flakes_by_prs_blocked').on(t.prsBlocked, t.id),
    index('flakes_search').using('gin', t.title.op('gin_trgm_ops')),
    index('flakes_watching')
      .using('gin', t.watchedJobs)
      .with({ fastupdate: false })
      .where(sql`${t.watchedJobs} is not null`),
    index('flakes_dirty').on(t.repoId).where(sql`${t.dirty} > 0`),
    index('flakes_merged').on(t.mergedInto).where(sql`${t.mergedInto} is not null`),
  ],
);

/** Which flakes fail together, kept only for those who read: on a large repo it takes seconds to work out. */
export const leads = pgTable('leads', {
  repoId: integer('repo_id')
    .primaryKey()
    .references(() => repos.id),
  byFollower: jsonb('by_follower').$type<Record<string, string>>().notNull(),
});

import { and, desc, eq, exists, gt, gte, inArray, isNotNull, isNull, lt, ne, or, type SQL, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { FlakeKind } from '../../model/flake.js';
import type { Judgement, JudgementDetail, Verdict } from '../../model/judgement.js';
import { JUDGEMENT_DETAILS } from '../../model/judgement.js';
import { LONGEST_PROOF } from '../../model/thresholds.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { flakes, leads } from '../schema/flakes.js';
import { flakeIssues, trackerIssues } from '../schema/issues.js';
import { repos } from '../schema/repos.js';
import { failures, runs, tests } from '../schema/runs.js';
import { survivorOf, texts } from '../sql.js';
import { FLAKES_WITH_LINKS, isNotSplit } from '../tracker/links.js';
import { keyParts } from './cursor.js';
import { failureContains, flakesOfFailuresContaining } from './failure-search.js';
import { contains, equals, type Filter, isAmong, type RepoScope, repoScope, when, within } from './filters.js';
import { countRows, type MovingOrder, type Page, type PageRequest, pageMoving, type Slice } from './paging.js';

export type FlakeRow = Omit<Judgement, JudgementDetail> & {
  id: string;
  repoId: number;
  repo: string;
  kind: FlakeKind;
  title: string;
};

/** Enough to name a flake beside something else. `verdict` is null until it has been judged. */
export type FlakeRef = { id: string; title: string; verdict: Verdict | null };
export const flakeRefColumns = { id: flakes.id, title: flakes.title, verdict: flakes.verdict };

export const FLAKE_SORTS = ['rank', 'lastSeen', 'firstSeen', 'prsBlocked'] as const;
export type FlakeSort = (typeof FLAKE_SORTS)[number];

/** One of the morning page's sections. */
export type FlakeSubset = { verdict: Verdict[]; ids?: string[]; firstSeenSince?: Instant; blocksPulls?: boolean };

/** The issue of this number in any of these trackers, whose names are in lower case. */
export type TrackerIssue = { trackers: string[]; number: number; withFollowers?: boolean };

/** `job`, `branch`, `since`: it has failed there and then. `q`: in its title, or in one of its failures. */
export type FlakeFilter = Filter & {
  kind?: FlakeKind | undefined;
  sort?: FlakeSort | undefined;
  subset?: FlakeSubset | undefined;
  tiedTo?: TrackerIssue | undefined;
  idStart?: string;
  mayHaveNewsSince?: Instant;
  exceptIds?: string[];
};

/** A merged flake lives on only as an id, and one with no verdict has nothing to show yet. */
export const isListed = and(isNull(flakes.mergedInto), isNotNull(flakes.verdict));

const SORT_VALUES = { rank: 'real', lastSeen: 'instant', firstSeen: 'instant', prsBlocked: 'integer' } as const;

function orderBy(sort: FlakeSort): MovingOrder<FlakeRow> {
  return {
    name: `flakes.${sort}`,
    columns: [flakes[sort], flakes.id],
    value: keyParts[SORT_VALUES[sort]],
    id: keyParts.text,
    valueOf: (row) => row[sort],
  };
}

/** Of each judgement's details, only those that are `wanted` are unpacked. */
async function selectFlakes<Detail extends JudgementDetail = never>(
  db: Db,
  { where, orderBy, limit }: Slice,
  wanted: readonly Detail[] = [],
): Promise<(FlakeRow & Pick<Judgement, Detail>)[]> {
  const unwanted = JUDGEMENT_DETAILS.filter((detail) => !wanted.some((each) => each === detail));
  // Chosen first, so that only the page's judgements are unpacked, whatever plan finds them, and none goes through a sort.
  const chosen = db
    .select({ id: flakes.id })
    .from(flakes)
    .where(and(isListed, where))
    .orderBy(...orderBy)
    .limit(limit);
  const rows = await queryRows<Pick<FlakeRow, 'id' | 'repoId' | 'kind' | 'title' | 'repo'> & { brief: Judgement }>(
    db,
    sql`select found.* from unnest(array(${chosen})) with ordinality chosen(id, place), lateral (
          select judgement - ${texts(unwanted)} as brief, id, repo_id as "repoId", kind, title,
            (select jsonb_object_agg(id, name) from ${repos}) ->> repo_id::text as repo
          from ${flakes} where id = chosen.id offset 0) found
        order by place`,
  );
  return rows.map(({ brief, ...flake }) => Object.assign(brief, flake));
}

/** The message of each flake's latest failure, unless all have been pruned. */
export async function latestMessages(db: Db, flakeIds: string[]): Promise<Map<string, string>> {
  if (flakeIds.length === 0) return new Map();
  const rows = await queryRows<{ id: string; message: string }>(
    db,
    sql`select wanted.id, message from unnest(${texts(flakeIds)}) wanted(id), lateral (
          select message from failures where flake_id = wanted.id order by started_at desc, failures.id desc limit 1) latest`,
  );
  return new Map(rows.map(({ id, message }) => [id, message]));
}

async function hasText(db: Db, text: string, inRepo: RepoScope): Promise<SQL | undefined> {
  const { ids, complete } = await flakesOfFailuresContaining(db, text, inRepo(failures.repoId));
  const known = or(inArray(flakes.id, ids), contains(flakes.title, text));
  if (complete) return known;
  // Common text soon fills a page, so each flake is asked only as the walk down the list reaches it.
  const inAFailure = db
    .select({ found: sql`true` })
    .from(failures)
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(and(eq(failures.flakeId, flakes.id), failureContains(text)))
    .limit(1);
  return or(known, sql`${inAFailure}`);
}

/**
 * An issue stays tied to the flake that it was found for, which may have been merged since, and covers its followers.
 * It may also have been transferred, or be one outside the tracker that a rule names.
 */
function isTiedTo(db: Db, { trackers, number, withFollowers = true }: TrackerIssue): SQL {
  const tied = alias(flakes, 'tied');
  const survivor = { id: survivorOf(tied) };
  const { tracker, duplicate } = flakeIssues;
  const { movedTo } = trackerIssues;
  const movedHere = db
    .select({ tracker: trackerIssues.tracker, number: trackerIssues.number })
    .from(trackerIssues)
    .where(and(inArray(sql`lower(${movedTo}->>'repo')`, trackers), sql`${movedTo}->>'number' = ${String(number)}`));
  const isHere = and(inArray(tracker, trackers), or(eq(flakeIssues.number, number), eq(duplicate, number)));
  const urls = trackers.map((name) => `https://github.com/${name}/issues/${number}`);
  const survivors = sql`${db
    .select(survivor)
    .from(flakeIssues)
    .innerJoin(tied, eq(tied.id, flakeIssues.flakeId))
    .where(and(isNotSplit, or(isHere, sql`(${tracker}, ${flakeIssues.number}) in ${movedHere}`)))}
    union ${db
      .select(survivor)
      .from(tied)
      .where(and(isNotNull(tied.externalIssue), inArray(sql`lower(${tied.externalIssue})`, urls)))}`;
  if (!withFollowers) return isAmong(flakes.id, survivors);
  const followers = sql`select key from ${leads}, jsonb_each_text(${leads.byFollower}) where value in (${survivors})`;
  return sql`${flakes.id} = any(array(${survivors}) || array(${followers}))`;
}

/** Merged flakes count, as their ids last. */
function hasIdStarting(db: Db, start: string): SQL {
  const named = alias(flakes, 'named');
  const survivors = db
    .select({ id: survivorOf(named) })
    .from(named)
    .where(and(gte(named.id, start), lt(named.id, `${start}g`)));
  return isAmong(flakes.id, survivors);
}

function isInSubset({ verdict, ids, firstSeenSince, blocksPulls }: FlakeSubset): SQL | undefined {
  return and(
    inArray(flakes.verdict, verdict),
    when(ids, (given) => inArray(flakes.id, given)),
    within(flakes.firstSeen, firstSeenSince),
    when(blocksPulls, (blocks) => (blocks ? gt : eq)(flakes.prsBlocked, 0)),
  );
}

/** One and the same failure is on the job, on the branch and in the period. */
function failedThere(db: Db, { job, branch, since }: Filter): SQL | undefined {
  const isThere = and(equals(runs.job, job), equals(runs.branch, branch), within(runs.startedAt, since));
  if (job !== undefined) {
    const ofJob = isAmong(failures.runId, db.select({ id: runs.id }).from(runs).where(isThere));
    return isAmong(flakes.id, db.selectDistinct({ id: failures.flakeId }).from(failures).where(ofJob));
  }
  if (branch === undefined) return undefined;
  // A branch has most of the runs, so each flake is asked in turn.
  const own = db.select({ found: sql`true` }).from(failures).innerJoin(runs, eq(runs.id, failures.runId));
  const isOwn = and(eq(failures.flakeId, flakes.id), within(failures.startedAt, since));
  return exists(own.where(and(isOwn, isThere)));
}

/** It has had an issue of late, or a breakage since then. */
function mayHaveNews(since: Instant): SQL | undefined {
  // Behind `case`, few judgements are unpacked.
  const isRecent = and(gte(flakes.lastSeen, since), ne(flakes.verdict, 'suspect'));
  const hasBreakage = sql`case when ${isRecent} then ${flakes.judgement} -> 'breakages' <> '[]' end`;
  return and(
    within(flakes.lastSeen, since - LONGEST_PROOF),
    or(sql`${flakes.id} in (${FLAKES_WITH_LINKS})`, hasBreakage),
  );
}

async function conditionOf(db: Db, query: FlakeFilter): Promise<SQL | undefined> {
  const inRepo = await repoScope(db, query);
  return and(
    inRepo(flakes.repoId),
    when(query.subset, isInSubset),
    when(query.exceptIds, (ids) => sql`${flakes.id} <> all(${texts(ids)})`),
    when(query.idStart, (start) => hasIdStarting(db, start)),
    when(query.tiedTo, (issue) => isTiedTo(db, issue)),
    failedThere(db, query),
    when(query.mayHaveNewsSince, (since) => mayHaveNews(since)),
    equals(flakes.kind, query.kind),
    within(flakes.lastSeen, query.since),
    when(query.verdict, (verdicts) => inArray(flakes.verdict, verdicts)),
    query.q === undefined ? undefined : await hasText(db, query.q, inRepo),
  );
}

export async function countFlakes(db: Db, query: FlakeFilter): Promise<number> {
  return countRows(db, sql`select from ${flakes} where ${and(isListed, await conditionOf(db, query))}`);
}

export type VerdictCounts = Record<Verdict, number>;

export async function countVerdicts(db: Db, query: FlakeFilter): Promise<VerdictCounts> {
  const count = (verdict: Verdict): SQL<number> => sql`(count(*) filter (where ${eq(flakes.verdict, verdict)}))::int`;
  const [counts] = await db
    .select({ broken: count('broken'), flaky: count('flaky'), suspect: count('suspect'), resolved: count('resolved') })
    .from(flakes)
    .where(and(isListed, await conditionOf(db, query)));
  return counts ?? { broken: 0, flaky: 0, suspect: 0, resolved: 0 };
}

export async function pageFlakes(db: Db, query: FlakeFilter & PageRequest): Promise<Page<FlakeRow>> {
  const filter = await conditionOf(db, query);
  return pageMoving(orderBy(query.sort ?? 'rank'), query, (slice) =>
    selectFlakes(db, { ...slice, where: and(filter, slice.where) }),
  );
}

/** Worst first. */
export function flakesByIds<Detail extends JudgementDetail = never>(
  db: Db,
  ids: string[],
  wanted: readonly Detail[] = [],
): Promise<(FlakeRow & Pick<Judgement, Detail>)[]> {
  const where = sql`${flakes.id} = any(${texts(ids)})`;
  return selectFlakes(db, { where, orderBy: [desc(flakes.rank), sql`${flakes.id}`], limit: ids.length }, wanted);
}

export async function flakeIdsWith(db: Db, repoId: number, verdicts: Verdict[]): Promise<string[]> {
  const isWanted = and(isListed, eq(flakes.repoId, repoId), inArray(flakes.verdict, verdicts));
  return (await db.select({ id: flakes.id }).from(flakes).where(isWanted)).map(({ id }) => id);
}

/** An id from before a merge finds the survivor. */
export async function findFlake(db: Db, id: string): Promise<(FlakeRow & Judgement) | null> {
  const survivor = db
    .select({ id: survivorOf(flakes) })
    .from(flakes)
    .where(equals(flakes.id, id));
  const [row] = await selectFlakes(db, { where: eq(flakes.id, survivor), orderBy: [], limit: 1 }, JUDGEMENT_DETAILS);
  return row ?? null;
}

export type FlakeTest = { id: number; name: string; suite: string | null; failures: number };

export const FAILURES_COUNTED = 200;

/** The tests of its latest failures, most often hit first. */
export function testsOfFlake(db: Db, flakeId: string): Promise<FlakeTest[]> {
  const latest = db
    .select({ testId: failures.testId })
    .from(failures)
    .where(eq(failures.flakeId, flakeId))
    .orderBy(desc(failures.startedAt), desc(failures.id))
    .limit(FAILURES_COUNTED)
    .as('latest');
  const count = sql<number>`count(*)::int`;
  return db
    .select({ id: tests.id, name: tests.name, suite: tests.suite, failures: count })
    .from(latest)
    .innerJoin(tests, eq(tests.id, latest.testId))
    .groupBy(tests.id)
    .orderBy(desc(count), tests.id);
}

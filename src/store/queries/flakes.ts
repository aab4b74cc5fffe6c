import { and, desc, eq, inArray, isNotNull, isNull, or, type SQL, sql } from 'drizzle-orm';
import type { FlakeKind } from '../../model/flake.js';
import type { Judgement, Verdict } from '../../model/judgement.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';
import { failures, runs, tests } from '../schema/runs.js';
import { keyParts } from './cursor.js';
import { failureContains, flakesOfFailuresContaining } from './failure-search.js';
import { contains, equals, type Filter, isAmong, type RepoScope, repoScope, when, within } from './filters.js';
import { type MovingOrder, type Page, type PageRequest, pageMoving, type Slice } from './paging.js';

const EVIDENCE = ['occurrences', 'byJob', 'byBranch'] as const;

/** A judgement less its bulky evidence. */
type Brief = Omit<Judgement, (typeof EVIDENCE)[number]>;

export type FlakeRow = Brief & {
  id: string;
  repo: string;
  kind: FlakeKind;
  title: string;
  /** Null once all its failures have been pruned. */
  latestMessage: string | null;
};

/** Enough to name a flake beside something else. `verdict` is null until it has been judged. */
export type FlakeRef = { id: string; title: string; verdict: Verdict | null };
export const flakeRefColumns = { id: flakes.id, title: flakes.title, verdict: flakes.verdict };

export const FLAKE_SORTS = ['rank', 'lastSeen', 'firstSeen', 'prsBlocked'] as const;
export type FlakeSort = (typeof FLAKE_SORTS)[number];

/** `since`: last seen since. `q`: in its title, or in a failure's test name or message. */
export type FlakeFilter = Filter & { kind?: FlakeKind | undefined; sort?: FlakeSort | undefined };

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

export async function selectFlakes(db: Db, { where, orderBy, limit }: Slice): Promise<FlakeRow[]> {
  // Chosen first, so that only the page's judgements are unpacked, whatever plan finds them.
  const chosen = db
    .select({ id: flakes.id })
    .from(flakes)
    .where(and(isListed, where))
    .orderBy(...orderBy)
    .limit(limit);
  const latestMessage = db
    .select({ message: failures.message })
    .from(failures)
    .where(eq(failures.flakeId, flakes.id))
    .orderBy(desc(failures.startedAt), desc(failures.id))
    .limit(1);
  const rows = await db
    .select({
      flake: { id: flakes.id, kind: flakes.kind, title: flakes.title },
      repo: repos.name,
      brief: sql<Brief>`${flakes.judgement} - ${`{${EVIDENCE}}`}::text[]`,
      latestMessage: sql<string | null>`${latestMessage}`,
    })
    .from(flakes)
    .innerJoin(repos, eq(repos.id, flakes.repoId))
    .where(isAmong(flakes.id, chosen))
    .orderBy(...orderBy);
  return rows.map(({ flake, brief, ...rest }) => ({ ...brief, ...flake, ...rest }));
}

/** When text is too common to read every match, this many of the worst flakes have their latest failure read. */
const FLAKES_SAMPLED = 2000;

async function hasText(db: Db, text: string, inRepo: RepoScope): Promise<SQL | undefined> {
  const { ids, complete } = await flakesOfFailuresContaining(db, text, inRepo(failures.repoId));
  const known = or(inArray(flakes.id, ids), contains(flakes.title, text));
  if (complete) return known;
  const worst = db
    .select({ id: flakes.id })
    .from(flakes)
    .where(inRepo(flakes.repoId))
    .orderBy(desc(flakes.rank), desc(flakes.id))
    .limit(FLAKES_SAMPLED);
  const inLatestFailure = db
    .select({ found: sql`${failureContains(text)}` })
    .from(failures)
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(eq(failures.flakeId, flakes.id))
    .orderBy(desc(failures.startedAt), desc(failures.id))
    .limit(1);
  return or(known, and(inArray(flakes.id, worst), inLatestFailure));
}

function failedOnJob(db: Db, job: string): SQL {
  const onJob = db
    .selectDistinct({ id: failures.flakeId })
    .from(failures)
    .where(isAmong(failures.runId, db.select({ id: runs.id }).from(runs).where(equals(runs.job, job))));
  return isAmong(flakes.id, onJob);
}

export async function pageFlakes(db: Db, query: FlakeFilter & PageRequest): Promise<Page<FlakeRow>> {
  const inRepo = await repoScope(db, query.repo);
  const filter = and(
    inRepo(flakes.repoId),
    equals(flakes.kind, query.kind),
    within(flakes.lastSeen, query.since),
    when(query.verdict, (verdicts) => inArray(flakes.verdict, verdicts)),
    when(query.job, (job) => failedOnJob(db, job)),
    query.q === undefined ? undefined : await hasText(db, query.q, inRepo),
  );
  return pageMoving(orderBy(query.sort ?? 'rank'), query, (slice) =>
    selectFlakes(db, { ...slice, where: and(filter, slice.where) }),
  );
}

/** Worst first. */
export function flakesByIds(db: Db, ids: string[]): Promise<FlakeRow[]> {
  return selectFlakes(db, { where: inArray(flakes.id, ids), orderBy: [desc(flakes.rank)], limit: ids.length });
}

export type JudgedFlake = { id: string; repo: string; kind: FlakeKind; title: string; judgement: Judgement };

/** An id from before a merge finds the survivor. */
export async function findFlake(db: Db, id: string): Promise<JudgedFlake | null> {
  const survivor = db
    .select({ id: sql`coalesce(${flakes.mergedInto}, ${flakes.id})` })
    .from(flakes)
    .where(equals(flakes.id, id));
  const [row] = await db
    .select({ id: flakes.id, repo: repos.name, kind: flakes.kind, title: flakes.title, judgement: flakes.judgement })
    .from(flakes)
    .innerJoin(repos, eq(repos.id, flakes.repoId))
    .where(and(eq(flakes.id, survivor), isListed));
  return row?.judgement ? { ...row, judgement: row.judgement } : null;
}

export type FlakeTest = { id: number; name: string; suite: string | null; failures: number };

const FAILURES_COUNTED = 200;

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

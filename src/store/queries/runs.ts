import { and, eq, ilike, inArray, like, max, or, type SQL, sql } from 'drizzle-orm';
import type { Counts, RunClass } from '../../model/results.js';
import type { Pull, RunResult, RunState, RunType, SourcedRun } from '../../model/run.js';
import type { FolderOfRuns } from '../../model/source.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { repos } from '../schema/repos.js';
import { jobs, runs } from '../schema/runs.js';
import { texts } from '../sql.js';
import { keyParts } from './cursor.js';
import { contains, equals, escapeLike, type Filter, repoScope, when, within } from './filters.js';
import { countRows, type MovingOrder, type Page, type PageRequest, pageMoving, type Slice } from './paging.js';
import { showsVerdict } from './verdict-filter.js';

/** A run in any state. Until it is ingested most fields are null, and `startedAt` is an estimate. */
export type RunRow = SourcedRun & {
  id: number;
  repo: string | null;
  state: RunState;
  /** Why it is still pending, or was abandoned. */
  reason: string | null;
  attempts: number;
  type: RunType | null;
  result: RunResult | null;
  class: RunClass | null;
  incomplete: boolean;
  unsampled: boolean;
  startedAt: Instant;
  finishedAt: Instant | null;
  ingestedAt: Instant | null;
  branch: string | null;
  base: string | null;
  pulls: Pull[];
  counts: Counts | null;
  warnings: string[];
};

/** `since` and `until` bound the start. `q`: in the job's name, or the whole build id. `verdict`: a failure's flake's. */
export type RunFilter = Filter & {
  until?: Instant | undefined;
  build?: string | undefined;
  folder?: FolderOfRuns | undefined;
  state?: RunState | undefined;
  result?: RunResult | undefined;
  class?: RunClass | undefined;
  pr?: number | undefined;
};

function selectRuns(db: Db, { where, orderBy, limit }: Slice): Promise<RunRow[]> {
  const { id, source, job, build, bucket, path, state, reason, attempts, type, result } = runs;
  const { startedAt, finishedAt, ingestedAt, branch, base, pulls, counts, warnings } = runs;
  return db
    .select({
      ...{ id, source, job, build, bucket, path, state, reason, attempts, type, result },
      ...{ startedAt, finishedAt, ingestedAt, branch, base, pulls, counts, warnings },
      ...{ class: runs.class, incomplete: runs.incomplete, unsampled: runs.unsampled },
      repo: repos.name,
    })
    .from(runs)
    .leftJoin(repos, eq(repos.id, runs.repoId))
    .where(where)
    .orderBy(...orderBy)
    .limit(limit);
}

/** Ingesting replaces the estimated start, so a run can move. */
function newestFirst(db: Db): MovingOrder<RunRow> {
  return {
    name: 'runs',
    columns: [runs.startedAt, runs.id],
    value: keyParts.instant,
    id: keyParts.bigint,
    valueOf: (run) => run.startedAt,
    highestId: async () => (await db.select({ id: max(runs.id) }).from(runs))[0]?.id ?? 0,
  };
}

/** Builds are indexed only under their job, so this tries each job. */
async function isBuild(db: Db, build: string): Promise<SQL> {
  const ingested = and(sql`${runs.job} = any(array(select ${jobs.name} from ${jobs}))`, equals(runs.build, build));
  const unfinished = and(sql`${runs.state} <> 'ingested'`, equals(runs.build, build));
  const found = await db.select({ id: runs.id }).from(runs).where(or(ingested, unfinished));
  const ids = found.map(({ id }) => id);
  return inArray(runs.id, ids);
}

function isInFolder({ bucket, path }: FolderOfRuns): SQL | undefined {
  return and(like(runs.path, `${escapeLike(path)}/%`), ilike(runs.bucket, escapeLike(bucket)));
}

async function hasText(db: Db, text: string): Promise<SQL | undefined> {
  const named = await db.select({ name: jobs.name }).from(jobs).where(contains(jobs.name, text));
  return or(
    sql`${runs.job} = any(${texts(named.map(({ name }) => name))})`,
    /^\d+$/.test(text) ? await isBuild(db, text) : undefined,
  );
}

async function conditionOf(db: Db, query: RunFilter): Promise<SQL | undefined> {
  const inRepo = await repoScope(db, query);
  const { job, build, q } = query;
  return and(
    inRepo(runs.repoId),
    equals(runs.branch, query.branch),
    within(runs.startedAt, query.since, query.until),
    equals(runs.job, job),
    equals(runs.state, query.state),
    equals(runs.result, query.result),
    equals(runs.class, query.class),
    equals(runs.pr, query.pr),
    when(query.folder, isInFolder),
    query.verdict && (await showsVerdict(db, 'runs', query.verdict, inRepo(flakes.repoId))),
    build !== undefined && job === undefined ? await isBuild(db, build) : equals(runs.build, build),
    q === undefined ? undefined : await hasText(db, q),
  );
}

export async function countRuns(db: Db, query: RunFilter): Promise<number> {
  return countRows(db, sql`select from ${runs} where ${(await conditionOf(db, query)) ?? sql`true`}`);
}

export async function pageRuns(db: Db, query: RunFilter & PageRequest): Promise<Page<RunRow>> {
  const filter = await conditionOf(db, query);
  return pageMoving(newestFirst(db), query, (slice) => selectRuns(db, { ...slice, where: and(filter, slice.where) }));
}

export async function findRun(db: Db, id: number): Promise<RunRow | null> {
  const [run] = await selectRuns(db, { where: eq(runs.id, id), orderBy: [], limit: 1 });
  return run ?? null;
}

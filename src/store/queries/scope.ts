import { and, desc, eq, sql } from 'drizzle-orm';
import type { Access, RunRef } from '../../model/run.js';
import { type Db, queryRows } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { repos } from '../schema/repos.js';
import { jobs, runs } from '../schema/runs.js';
import { equals, repoScope, type Scope } from './filters.js';

export function storedRepos(db: Db): Promise<{ id: number; name: string; access: Access }[]> {
  return db.select({ id: repos.id, name: repos.name, access: repos.access }).from(repos);
}

/** The branches that have a run, by name. It steps through the index from one name to the next. */
export async function branchesIn(db: Db, scope: Scope): Promise<string[]> {
  const inRepo = await repoScope(db, scope);
  const rows = await queryRows<{ name: string }>(
    db,
    sql`with recursive branches(name) as (
          select min(branch) from runs
          union all select (select min(branch) from runs where branch > name) from branches where name is not null)
        select name from branches
        where (select true from runs where ${and(sql`branch = name`, inRepo(runs.repoId))} order by branch, repo_id limit 1)`,
  );
  return rows.map(({ name }) => name);
}

export async function jobsIn(db: Db, scope: Scope): Promise<string[]> {
  const inRepo = await repoScope(db, scope);
  const rows = await db.selectDistinct({ name: jobs.name }).from(jobs).where(inRepo(jobs.repoId)).orderBy(jobs.name);
  return rows.map(({ name }) => name);
}

/** The names of the repos that have a run of a PR with this number. */
export async function reposWithPull(db: Db, scope: Scope, pr: number): Promise<string[]> {
  const inRepo = await repoScope(db, scope);
  const ofPull = db
    .select({ found: sql`true` })
    .from(runs)
    .where(and(eq(runs.repoId, repos.id), equals(runs.pr, pr)))
    .limit(1);
  const rows = await db
    .select({ name: repos.name })
    .from(repos)
    .where(and(inRepo(repos.id), sql`(${ofPull})`))
    .orderBy(repos.name);
  return rows.map(({ name }) => name);
}

/** A repo's latest run in each bucket that it was read from. */
export function latestRunOfEachBucket(db: Db, repoId: number): Promise<RunRef[]> {
  return db
    .selectDistinctOn([runs.source, runs.bucket], runRefColumns)
    .from(runs)
    .where(and(eq(runs.repoId, repoId), eq(runs.state, 'ingested')))
    .orderBy(runs.source, runs.bucket, desc(runs.startedAt));
}

import { and, desc, eq, inArray, sql } from 'drizzle-orm';
import type { PullCause, PullRun } from '../../advice/pull-report.js';
import type { Judgement } from '../../model/judgement.js';
import type { Db } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { flakes } from '../schema/flakes.js';
import { failures, runs, tests } from '../schema/runs.js';

/** The presubmit runs of the head that the PR's newest run tests, finished or not, newest first. */
export function runsOfLatestHead(db: Db, repoId: number, number: number): Promise<PullRun[]> {
  const ofPull = and(eq(runs.repoId, repoId), eq(runs.pr, number));
  const newestFirst = [desc(runs.startedAt), desc(runs.id)];
  const latestHead = db
    .select({ heads: runs.heads })
    .from(runs)
    .where(ofPull)
    .orderBy(...newestFirst)
    .limit(1);
  return db
    .select({
      run: runRefColumns,
      result: runs.result,
      isRunning: sql<boolean>`${runs.state} = 'pending' and ${runs.attempts} = 0`,
      rerunCommand: runs.rerunCommand,
    })
    .from(runs)
    .where(and(ofPull, eq(runs.heads, latestHead)))
    .orderBy(...newestFirst);
}

/** One row for each flake of each run, however many tests it failed. A failure that a retry hid blocks nothing. */
export function causesOfRuns(db: Db, runIds: number[]): Promise<PullCause[]> {
  return db
    .selectDistinctOn([failures.runId, failures.flakeId], {
      runId: failures.runId,
      flakeId: failures.flakeId,
      test: tests.name,
      tests: sql<number>`(count(*) over (partition by ${failures.runId}, ${failures.flakeId}))::int`,
      location: failures.location,
      message: failures.message,
    })
    .from(failures)
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(and(inArray(failures.runId, runIds), eq(failures.status, 'failed')))
    .orderBy(failures.runId, failures.flakeId, failures.id);
}

export async function judgementsOf(db: Db, flakeIds: string[]): Promise<Map<string, Judgement>> {
  const rows = await db
    .select({ id: flakes.id, judgement: flakes.judgement })
    .from(flakes)
    .where(inArray(flakes.id, flakeIds));
  return new Map(rows.flatMap(({ id, judgement }) => (judgement ? [[id, judgement]] : [])));
}

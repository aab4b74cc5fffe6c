import { and, between, desc, eq, inArray, sql } from 'drizzle-orm';
import type { PassedTest } from '../../model/explanation.js';
import type { RunRef } from '../../model/run.js';
import { WINDOW } from '../../model/thresholds.js';
import type { Db } from '../db.js';
import { idsOfSameTest } from '../queries/same-test.js';
import { headsKey, runRefColumns } from '../runs/refs.js';
import { passedTests } from '../schema/explanations.js';
import { failures, runs } from '../schema/runs.js';
import { integers, timestamp } from '../sql.js';

const MAX_CANDIDATES = 60;

/** The runs of a failure's job and branch in which its test passed, or may have: a large green run is not always read. */
export async function loadPassingRuns(
  db: Db,
  { testId, run }: { testId: number; run: RunRef },
): Promise<{ run: RunRef; stored: PassedTest | null }[]> {
  const ids = integers(await idsOfSameTest(db, testId));
  return db
    .select({ run: runRefColumns, stored: passedTests.summary })
    .from(runs)
    .leftJoin(passedTests, and(eq(passedTests.runId, runs.id), eq(passedTests.testId, testId)))
    .where(
      and(
        eq(runs.job, run.job),
        eq(runs.source, run.source),
        between(runs.startedAt, run.startedAt - WINDOW, run.startedAt + WINDOW),
        inArray(runs.result, ['success', 'failure']),
        sql`${runs.branch} is not distinct from ${run.branch}`,
        sql`(${runs.unsampled} or exists (select from test_sets where id = ${runs.setId} and test_ids && ${ids}))`,
        sql`not exists (select from ${failures} where ${failures.runId} = ${runs.id} and ${failures.testId} = any(${ids}))`,
      ),
    )
    .orderBy(
      desc(
        sql`${runs.heads} is not distinct from ${headsKey(run.pulls)} and ${runs.base} is not distinct from ${run.base}`,
      ),
      sql`${passedTests.runId} is null`,
      sql`abs(extract(epoch from ${runs.startedAt} - ${timestamp(run.startedAt)}))`,
    )
    .limit(MAX_CANDIDATES);
}

export async function storePassedTest(db: Db, runId: number, testId: number, summary: PassedTest): Promise<void> {
  await db
    .insert(passedTests)
    .values({ runId, testId, summary })
    .onConflictDoUpdate({ target: [passedTests.runId, passedTests.testId], set: { summary } });
}

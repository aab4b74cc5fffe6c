import { and, eq, gte, isNotNull, isNull, ne, or, sql } from 'drizzle-orm';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { attributionOf } from '../flakes/attributions.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues, pullComments, pulls } from '../schema/issues.js';
import { failures, runs } from '../schema/runs.js';

export type PullCommentRow = typeof pullComments.$inferSelect;

/**
 * The PRs with runs since then whose comment may be out of date: they have failed, cite an issue or have a comment, and their runs, their citations or
 * the verdicts or issues of what they hit, have changed, or else the `doubts` about the repo's runs. `stamp` is the new one.
 */
export function listStalePulls(db: Db, repoId: number, since: Instant, doubts: string): Promise<PullCommentRow[]> {
  const stamp = sql<string>`md5(concat(
    ${doubts}::text, string_agg(distinct concat(${runs.id}, ${runs.state}, ${runs.attempts} > 0), ','), max(${runs.ingestedAt}),
    max(${pulls.cites}::text), case when max(${pulls.cites}::text) is not null then (select count(*) from ${flakeIssues}) end,
    string_agg(distinct concat(${flakes.id}, ${flakes.verdict}, ${attributionOf(failures)}, ${flakeIssues.number}), ',')))`;
  // A run that could not be read may name its PR, but no repo.
  const mayBeOurs = or(eq(runs.repoId, repoId), isNull(runs.repoId));
  return db
    .select({
      repoId: sql<number>`${repoId}::int`,
      pr: sql<number>`${runs.pr}`,
      commentId: pullComments.commentId,
      digest: pullComments.digest,
      retryAt: pullComments.retryAt,
      stamp,
    })
    .from(runs)
    .leftJoin(failures, eq(failures.runId, runs.id))
    .leftJoin(flakes, eq(flakes.id, failures.flakeId))
    .leftJoin(flakeIssues, eq(flakeIssues.flakeId, flakes.id))
    .leftJoin(pullComments, and(eq(pullComments.repoId, repoId), eq(pullComments.pr, runs.pr)))
    .leftJoin(
      pulls,
      and(eq(pulls.repoId, repoId), eq(pulls.number, runs.pr), isNull(pulls.closedAt), sql`${pulls.cites} <> '{}'`),
    )
    .where(and(mayBeOurs, gte(runs.startedAt, since), isNotNull(runs.pr)))
    .groupBy(runs.pr, pullComments.repoId, pullComments.pr)
    .having(
      and(
        or(sql`count(${failures.id}) > 0`, sql`count(${pulls.number}) > 0`, isNotNull(pullComments.pr)),
        or(isNull(pullComments.stamp), ne(pullComments.stamp, stamp)),
      ),
    )
    .orderBy(sql`max(${runs.startedAt}) desc`);
}

export async function savePullComment(db: Db, row: PullCommentRow): Promise<void> {
  await db
    .insert(pullComments)
    .values(row)
    .onConflictDoUpdate({ target: [pullComments.repoId, pullComments.pr], set: row });
}

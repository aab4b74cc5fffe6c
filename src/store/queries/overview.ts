import { and, type Column, desc, eq, gt, gte, inArray, isNotNull, isNull, type SQL, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Verdict } from '../../model/judgement.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../db.js';
import { flakes } from '../schema/flakes.js';
import { flakeIssues } from '../schema/issues.js';
import { isAmong, repoScope } from './filters.js';
import { type FlakeRow, isListed, selectFlakes } from './flakes.js';

export type SectionName = 'broken' | 'new' | 'recurred' | 'needsBackport' | 'worst' | 'quiet';

/** An issue stays tied to the flake that it was found for, which may have been merged since. */
function hasIssue(db: Db, condition: SQL): SQL {
  const merged = alias(flakes, 'merged');
  const survivor = db
    .select({ id: merged.mergedInto })
    .from(merged)
    .where(and(eq(merged.id, flakeIssues.flakeId), isNotNull(merged.mergedInto)));
  const tied = db
    .select({ id: sql`coalesce(${survivor}, ${flakeIssues.flakeId})` })
    .from(flakeIssues)
    .where(and(isNull(flakeIssues.retired), condition));
  return isAmong(flakes.id, tied);
}

export async function flakesBySection(
  db: Db,
  { repo, newSince, limit }: { repo: string | undefined; newSince: Instant; limit: number },
): Promise<Record<SectionName, FlakeRow[]>> {
  const inRepo = await repoScope(db, repo);
  const top = (verdicts: Verdict[], by: Column, condition?: SQL): Promise<FlakeRow[]> =>
    selectFlakes(db, {
      where: and(inRepo(flakes.repoId), inArray(flakes.verdict, verdicts), condition),
      orderBy: [desc(by), desc(flakes.id)],
      limit,
    });
  const [broken, fresh, recurred, needsBackport, worst, quiet] = await Promise.all([
    top(['broken'], flakes.rank),
    top(['flaky'], flakes.firstSeen, gte(flakes.firstSeen, newSince)),
    top(['broken', 'flaky'], flakes.rank, hasIssue(db, isNotNull(flakeIssues.recurredAt))),
    top(['broken', 'flaky', 'suspect'], flakes.rank, hasIssue(db, sql`cardinality(${flakeIssues.needsBackport}) > 0`)),
    top(['flaky'], flakes.prsBlocked, gt(flakes.prsBlocked, 0)),
    top(['resolved'], flakes.lastSeen),
  ]);
  return { broken, new: fresh, recurred, needsBackport, worst, quiet };
}

export type VerdictCounts = Record<Verdict, number>;

export async function countVerdicts(db: Db, repo: string | undefined): Promise<VerdictCounts> {
  const inRepo = await repoScope(db, repo);
  const count = (verdict: Verdict): SQL<number> => sql`(count(*) filter (where ${eq(flakes.verdict, verdict)}))::int`;
  const [counts] = await db
    .select({ broken: count('broken'), flaky: count('flaky'), suspect: count('suspect'), resolved: count('resolved') })
    .from(flakes)
    .where(and(isListed, inRepo(flakes.repoId)));
  return counts ?? { broken: 0, flaky: 0, suspect: 0, resolved: 0 };
}

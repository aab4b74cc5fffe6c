import { and, desc, eq, isNotNull, lte, type SQL, sql } from 'drizzle-orm';
import type { ExplainedFailure, Explanation, FlakeExplanation, Outline } from '../../model/explanation.js';
import type { Instant } from '../../model/time.js';
import { type Db, queryRows } from '../db.js';
import { runRefColumns } from '../runs/refs.js';
import { explanations, flakeBackgrounds } from '../schema/explanations.js';
import { failures, runs, tests } from '../schema/runs.js';
import { texts } from '../sql.js';

const MAX_SHOWN = 10;
const MAX_FOLLOWERS = 20;

export const followersShown = (ids: readonly string[]): string[] => ids.toSorted().slice(0, MAX_FOLLOWERS);

function selectExplained(db: Db, where: SQL | undefined): Promise<ExplainedFailure[]> {
  return db
    .select({
      id: failures.id,
      name: tests.name,
      run: runRefColumns,
      explanation: sql<Explanation>`${explanations.explanation}`,
    })
    .from(explanations)
    .innerJoin(failures, eq(failures.id, explanations.failureId))
    .innerJoin(runs, eq(runs.id, failures.runId))
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(and(isNotNull(explanations.explanation), where))
    .orderBy(desc(failures.startedAt), failures.id)
    .limit(MAX_SHOWN);
}

export function loadRunExplanations(db: Db, runId: number): Promise<ExplainedFailure[]> {
  return selectExplained(db, eq(failures.runId, runId));
}

/** Of the runs that had finished by then. The failures of its `followers` come after its own. */
export async function loadFlakeExplanation(
  db: Db,
  flakeId: string,
  at?: Instant,
  followers: readonly string[] = [],
): Promise<FlakeExplanation> {
  const [row] = await db
    .select({ background: flakeBackgrounds.background })
    .from(flakeBackgrounds)
    .where(eq(flakeBackgrounds.flakeId, flakeId));
  const hadFinished = at === undefined ? undefined : lte(runs.finishedAt, at);
  const explained: ExplainedFailure[] = [];
  for (const id of [flakeId, ...followersShown(followers)])
    explained.push(...(await selectExplained(db, and(eq(failures.flakeId, id), hadFinished))));
  return {
    failures: explained,
    background: row?.background ?? null,
  };
}

/** Only which findings each flake's failures show, since every sync asks. */
export async function loadOutlines(db: Db, flakeIds: string[]): Promise<(Outline & { id: string })[]> {
  if (flakeIds.length === 0) return [];
  return queryRows(
    db,
    sql`select asked.id,
          exists (select from flake_backgrounds where flake_id = asked.id and jsonb_typeof(background->'owners') = 'object') as "hasOwners",
          (select coalesce(jsonb_agg(latest), '[]') from (
            select runs.pulls, (
                select coalesce(jsonb_agg(jsonb_build_object('kind', finding->'kind', 'gist', finding->'gist')), '[]')
                from jsonb_array_elements(explanation->'findings') finding) as findings,
              jsonb_path_exists(explanation, '$.timeline[*] ? (@.mark == null)') as "hasLines"
            from explanations join failures on failures.id = failure_id join runs on runs.id = failures.run_id
            where failures.flake_id = asked.id and explanation is not null
            order by failures.started_at desc, failures.id limit ${MAX_SHOWN}) latest) as shown
        from unnest(${texts(flakeIds)}) as asked(id)`,
  );
}

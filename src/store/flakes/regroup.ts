import { and, eq, gt, inArray, isNotNull, sql } from 'drizzle-orm';
import { bucketsOf } from '../../group/buckets.js';
import type { Rule } from '../../model/rule.js';
import type { Db } from '../db.js';
import { fingerprints, groupings } from '../schema/fingerprints.js';
import { failures, runs, tests } from '../schema/runs.js';
import { listOf, rowsOf } from './merges.js';
import { hashRun, IGNORED, methodOf, weightOf } from './placement.js';
import { type Member, storeGroups } from './placement-groups.js';

/** `changed`: the flakes that gained or lost failures. */
export type Regrouping = { failures: number; flakes: number; changed: number };

type Tally = Member & { claims: Map<string, number> };

const RUNS_AT_A_TIME = 200;

/** Whether the repo has failures that were placed by another fingerprint version or other rules. */
export async function isGroupingStale(db: Db, repoId: number, rules: readonly Rule[]): Promise<boolean> {
  const [row] = await db.select({ method: groupings.method }).from(groupings).where(eq(groupings.repoId, repoId));
  return row !== undefined && row.method !== methodOf(rules);
}

async function* failuresByRun(tx: Db, repoId: number) {
  for (let after = 0; ; ) {
    const page = await tx
      .select({ id: runs.id, job: runs.job, pulls: runs.pulls })
      .from(runs)
      .where(
        and(eq(runs.repoId, repoId), gt(runs.id, after), sql`exists (select from failures where run_id = runs.id)`),
      )
      .orderBy(runs.id)
      .limit(RUNS_AT_A_TIME);
    const last = page.at(-1);
    if (!last) return;
    const { id, runId, fingerprint, status, suite, location, message, details } = failures;
    const rows = await tx
      .select({ id, runId, fingerprint, status, suite, location, message, details, name: tests.name })
      .from(failures)
      .leftJoin(tests, eq(tests.id, failures.testId))
      .where(
        inArray(
          runId,
          page.map((run) => run.id),
        ),
      )
      .orderBy(id);
    const byRun = bucketsOf(rows, (row) => row.runId);
    yield page.map((run) => ({ run, rows: byRun.get(run.id) ?? [] }));
    after = last.id;
  }
}

/**
 * Fingerprints every stored failure again. Gives all fingerprints, each claimed by the flakes that had its failures,
 * and the hashes that are obsolete because their failures now have others.
 */
async function refingerprint(tx: Db, repoId: number, rules: readonly Rule[]) {
  const stored = await tx.select().from(fingerprints).where(eq(fingerprints.repoId, repoId));
  const members = new Map<string, Tally>(
    stored.map(({ hash, content, flakeId }) => [
      hash,
      { fingerprint: content, home: flakeId, claims: new Map([[flakeId, weightOf(content) / 2]]) },
    ]),
  );
  const [left, used] = [new Set<string>(), new Set<string>()];
  let count = 0;
  for await (const page of failuresByRun(tx, repoId)) {
    const changed: { id: number; hash: string }[] = [];
    for (const { run, rows } of page) {
      const [hashes, distinct] = hashRun(rows, { ...run, rules });
      rows.forEach((row, index) => {
        const hash = hashes[index] ?? IGNORED;
        if (hash !== row.fingerprint) changed.push({ id: row.id, hash });
        const fingerprint = distinct.get(hash);
        if (!fingerprint) return;
        const member = members.get(hash) ?? { fingerprint, home: null, claims: new Map() };
        const home = members.get(row.fingerprint)?.home;
        if (home) member.claims.set(home, (member.claims.get(home) ?? 0) + weightOf(fingerprint));
        members.set(hash, member);
        used.add(hash);
        left.add(row.fingerprint);
      });
      count += rows.length;
    }
    if (changed.length === 0) continue;
    await tx.execute(sql`
      update failures set fingerprint = given.hash from ${rowsOf(changed, sql`id bigint, hash text`)}
      where failures.id = given.id`);
  }
  return { members, obsolete: [...left].filter((hash) => !used.has(hash)), count };
}

/** Gives each failure the flake of its fingerprint, or none if it is ignored, and has both flakes judged again. */
async function repointFailures(tx: Db, repoId: number): Promise<void> {
  await tx.execute(sql`
    with moves as (
      select failures.id, failures.flake_id as old_id, coalesce(home.merged_into, home.id) as new_id
      from failures
      left join fingerprints on fingerprints.repo_id = failures.repo_id and fingerprints.hash = failures.fingerprint
      left join flakes home on home.id = fingerprints.flake_id
      where failures.repo_id = ${repoId} and failures.flake_id is distinct from coalesce(home.merged_into, home.id)),
    moved as (update failures set flake_id = moves.new_id from moves where failures.id = moves.id)
    update flakes set dirty = dirty + 1 where id in (select old_id from moves union select new_id from moves)`);
}

/**
 * Groups all of a repo's stored failures anew, inside `withRepoLock`. Each flake goes on as the group that has most of
 * its failures, or leads to it, so no id or issue is lost. Fingerprints whose failures were pruned stay as they are.
 */
export async function regroupFailures(
  tx: Db,
  repo: { id: number; name: string },
  rules: readonly Rule[],
): Promise<Regrouping> {
  const before = await sizesOf(tx, repo.id);
  const { members, obsolete, count } = await refingerprint(tx, repo.id, rules);
  for (const hash of obsolete) members.delete(hash);
  await tx.execute(sql`delete from fingerprints where repo_id = ${repo.id} and hash in ${listOf(obsolete)}`);
  await storeGroups(tx, repo, members);
  await repointFailures(tx, repo.id);
  const method = methodOf(rules);
  await tx
    .insert(groupings)
    .values({ repoId: repo.id, method })
    .onConflictDoUpdate({ target: groupings.repoId, set: { method } });
  const after = await sizesOf(tx, repo.id);
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((id) => before.get(id) !== after.get(id));
  return { failures: count, flakes: after.size, changed: changed.length };
}

async function sizesOf(db: Db, repoId: number): Promise<Map<string | null, number>> {
  const rows = await db
    .select({ id: failures.flakeId, size: sql<number>`count(*)::int` })
    .from(failures)
    .where(and(eq(failures.repoId, repoId), isNotNull(failures.flakeId)))
    .groupBy(failures.flakeId);
  return new Map(rows.map(({ id, size }) => [id, size]));
}

import { and, desc, eq, gt, isNotNull, sql } from 'drizzle-orm';
import { mergeSeen, type SeenFingerprint } from '../../group/seen-fingerprint.js';
import type { Rule } from '../../model/rule.js';
import { type Db, queryRows } from '../db.js';
import { groupings, regrouped } from '../schema/fingerprints.js';
import { failures, runs, tests } from '../schema/runs.js';
import { millis } from '../sql.js';
import { rowsOf, sqlList } from './merges.js';
import {
  differInSplitsAlone,
  hashRun,
  IGNORED,
  methodOf,
  SELECT_FINGERPRINTS,
  type StoredFingerprint,
  weightOf,
} from './placement.js';
import { type Member, storeGroups } from './placement-groups.js';

/** `changed`: the flakes that gained or lost failures. */
export type Regrouping = { failures: number; flakes: number; changed: number };

type Tally = Member & { claims: Map<string, number> };

/** A fraction of a second of CPU. */
const FAILURES_A_STEP = 2000;

async function storedMethod(db: Db, repoId: number): Promise<string | undefined> {
  return (await db.select().from(groupings).where(eq(groupings.repoId, repoId)))[0]?.method;
}

/** Whether the repo has failures that were placed by another fingerprint version or other rules. */
export async function isGroupingStale(db: Db, repoId: number, rules: readonly Rule[]): Promise<boolean> {
  const stored = await storedMethod(db, repoId);
  return stored !== undefined && stored !== methodOf(rules);
}

/** Fingerprints the next failures, and sets the result aside. False once it has reached the last. */
async function refingerprint(tx: Db, repoId: number, rules: readonly Rule[], limit: number): Promise<boolean> {
  const method = methodOf(rules);
  const ofRepo = eq(regrouped.repoId, repoId);
  const [last] = await tx.select().from(regrouped).where(ofRepo).orderBy(desc(regrouped.failureId)).limit(1);
  if (last && last.method !== method) await tx.delete(regrouped).where(ofRepo);
  const { id, suite, location, message } = failures;
  const { job, branch, base, pulls } = runs;
  const rows = await tx
    .select({ id, suite, location, message, name: tests.name, run: { job, branch, base, pulls } })
    .from(failures)
    .innerJoin(runs, eq(runs.id, failures.runId))
    .leftJoin(tests, eq(tests.id, failures.testId))
    .where(and(eq(failures.repoId, repoId), gt(id, last?.method === method ? last.failureId : 0)))
    .orderBy(id)
    .limit(limit);
  const distinct = new Map<string, SeenFingerprint>();
  const hashes = rows.flatMap((row) => hashRun([row], { ...row.run, rules }, distinct)[0]);
  const staged = hashes.map((hash, index) => {
    const sighted = distinct.get(hash);
    distinct.delete(hash);
    return { id: rows[index]?.id, hash, sighted };
  });
  await tx.execute(sql`
    insert into regrouped (repo_id, failure_id, method, hash, sighted)
    select ${repoId}::int, id, ${method}, hash, sighted from ${rowsOf(staged, sql`id bigint, hash text, sighted jsonb`)}`);
  return rows.length === limit;
}

/**
 * All fingerprints, each claimed by the flakes that had its failures, and the hashes that are obsolete because their
 * failures now have others.
 */
async function gatherMembers(tx: Db, repoId: number): Promise<{ members: Map<string, Tally>; obsolete: string[] }> {
  const stored = await queryRows<StoredFingerprint>(
    tx,
    sql`${SELECT_FINGERPRINTS} where fingerprints.repo_id = ${repoId}`,
  );
  const members = new Map<string, Tally>(
    stored.map((row) => [row.hash, { ...row, claims: new Map([[row.home, weightOf(row.fingerprint) / 2]]) }]),
  );
  const sightings = await tx
    .select({ hash: regrouped.hash, sighted: regrouped.sighted })
    .from(regrouped)
    .where(and(eq(regrouped.repoId, repoId), isNotNull(regrouped.sighted)))
    .orderBy(regrouped.failureId);
  for (const { hash, sighted } of sightings) {
    const known = members.get(hash);
    const all = sighted && mergeSeen(known, sighted);
    if (all && all !== known) members.set(hash, { home: null, claims: new Map(), ...known, ...all, isChanged: true });
  }
  const moves = await queryRows<{ from: string; to: string; size: number }>(
    tx,
    sql`select f.fingerprint as "from", g.hash as "to", count(*)::int as size
        from regrouped g join failures f on f.id = g.failure_id where g.repo_id = ${repoId} group by 1, 2`,
  );
  for (const { from, to, size } of moves) {
    const [member, home] = [members.get(to), members.get(from)?.home];
    if (member && home) member.claims.set(home, (member.claims.get(home) ?? 0) + size * weightOf(member.fingerprint));
  }
  const used = new Set(moves.map(({ to }) => to));
  const left = new Set(moves.flatMap(({ from, to }) => (to === IGNORED ? [] : from)));
  return { members, obsolete: [...left].filter((hash) => !used.has(hash)) };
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
 * Notes on each flake which runs had been judged before the regrouping, so that only a later one opens or closes its
 * issue. Left out are the flakes with no issue that hold one of the `unfiled` fingerprints: an issue was due anyway.
 */
async function markRegrouped(tx: Db, repoId: number, unfiled: string[]): Promise<void> {
  await tx.execute(sql`
    with judged as (
      select max(started_at) as until from runs
      where repo_id = ${repoId} and ingested_at <= (select max(judged_at) from flakes where repo_id = ${repoId})),
    due as (
      select coalesce(home.merged_into, home.id) as id
      from fingerprints join flakes home on home.id = fingerprints.flake_id
      where fingerprints.repo_id = ${repoId} and hash in ${sqlList(unfiled)}
      except select coalesce(merged_into, id) from flakes join flake_issues on flake_id = flakes.id),
    marks as (
      select id, case when id not in (select id from due) then judged.until end as after
      from flakes, judged where repo_id = ${repoId} and merged_into is null)
    update flakes set regrouped_after = after,
      judgement = judgement - 'regroupedAfter' || jsonb_strip_nulls(jsonb_build_object('regroupedAfter', ${millis(sql`after`)}))
    from marks where marks.id = flakes.id`);
}

/**
 * One bounded step of grouping all of a repo's stored failures anew, inside `withRepoLock`. Null until the last step,
 * which alone changes any flake. Each goes on as the group that has most of its failures, or is merged into it, so no id or
 * issue is lost. Fingerprints whose failures were pruned stay as they are. `findUnfiled` gives the flakes that wait
 * for their first issue.
 */
export async function regroupStep(
  tx: Db,
  repo: { id: number; name: string },
  rules: readonly Rule[],
  findUnfiled: () => Promise<string[]>,
  limit = FAILURES_A_STEP,
): Promise<Regrouping | null> {
  if (await refingerprint(tx, repo.id, rules, limit)) return null;
  const before = await sizesOf(tx, repo.id);
  const { members, obsolete } = await gatherMembers(tx, repo.id);
  const [placed] = await queryRows<{ count: number }>(
    tx,
    sql`with done as (delete from regrouped where repo_id = ${repo.id} returning failure_id, hash),
        moved as (
          update failures set fingerprint = done.hash from done
          where failures.id = done.failure_id and failures.fingerprint <> done.hash)
        select count(*)::int from done`,
  );
  const unfiled = await queryRows<{ hash: string }>(
    tx,
    sql`select distinct fingerprint as hash from failures where flake_id in ${sqlList(await findUnfiled())}`,
  );
  for (const hash of obsolete) members.delete(hash);
  await tx.execute(sql`delete from fingerprints where repo_id = ${repo.id} and hash in ${sqlList(obsolete)}`);
  await storeGroups(tx, repo, members);
  await repointFailures(tx, repo.id);
  const method = methodOf(rules);
  const former = (await storedMethod(tx, repo.id)) ?? method;
  await tx
    .insert(groupings)
    .values({ repoId: repo.id, method })
    .onConflictDoUpdate({ target: groupings.repoId, set: { method } });
  const after = await sizesOf(tx, repo.id);
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((id) => before.get(id) !== after.get(id));
  // A split is a person's word on one test, and needs no run to bear it out.
  if ((former !== method || changed.length > 0) && !differInSplitsAlone(former, method))
    await markRegrouped(
      tx,
      repo.id,
      unfiled.map(({ hash }) => hash),
    );
  return { failures: placed?.count ?? 0, flakes: after.size, changed: changed.length };
}

async function sizesOf(db: Db, repoId: number): Promise<Map<string | null, number>> {
  const rows = await db
    .select({ id: failures.flakeId, size: sql<number>`count(*)::int` })
    .from(failures)
    .where(and(eq(failures.repoId, repoId), isNotNull(failures.flakeId)))
    .groupBy(failures.flakeId);
  return new Map(rows.map(({ id, size }) => [id, size]));
}

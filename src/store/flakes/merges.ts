import { and, eq, type SQL, sql } from 'drizzle-orm';
import { type Merges, survivorIn } from '../../group/lineage.js';
import { type Db, queryRows } from '../db.js';
import { merges } from '../schema/fingerprints.js';
import { flakes } from '../schema/flakes.js';

/** Any number of strings as one parameter, for `in`. */
export function sqlList(values: Iterable<string>): SQL {
  return sql`(select jsonb_array_elements_text(${JSON.stringify([...values])}::text::jsonb))`;
}

/** Any number of rows as one parameter, for `from`. `columns` declares their names and types. */
export function rowsOf(rows: readonly object[], columns: SQL): SQL {
  return sql`jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb) as given(${columns})`;
}

/** The flake itself unless it was merged. Null for an unknown id. */
export async function survivorOf(db: Db, flakeId: string): Promise<string | null> {
  const [flake] = await db.select({ mergedInto: flakes.mergedInto }).from(flakes).where(eq(flakes.id, flakeId));
  return flake ? (flake.mergedInto ?? flakeId) : null;
}

/** Every merge among these flakes and all that share a survivor with one of them. */
export async function loadMerges(db: Db, flakeIds: Iterable<string>): Promise<Map<string, string>> {
  const rows = await queryRows<{ flake_id: string; into_id: string }>(
    db,
    sql`select merges.flake_id, merges.into_id
        from flakes join merges on merges.flake_id = flakes.id
        where flakes.merged_into = any(array(select coalesce(merged_into, id) from flakes where id in ${sqlList(flakeIds)}))`,
  );
  return new Map(rows.map((row) => [row.flake_id, row.into_id]));
}

/**
 * Brings `merged_into` and the failures of these flakes, and of those merged with them, in line with `current`.
 * `previous` is what `loadMerges` gave for them before the change.
 */
export async function applyMerges(
  tx: Db,
  flakeIds: Iterable<string>,
  previous: Merges,
  current: Merges,
): Promise<void> {
  const ids = new Set([...flakeIds, ...previous.keys(), ...previous.values(), ...current.values()]);
  const survivors = [...ids].sort().map((id) => ({ id, survivor: survivorIn(id, current) }));
  await tx.execute(sql`
    update flakes set merged_into = nullif(given.survivor, given.id), dirty = dirty + 1
    from ${rowsOf(survivors, sql`id text, survivor text`)}
    where flakes.id = given.id`);
  await tx.execute(sql`
    update failures set flake_id = coalesce(home.merged_into, home.id)
    from fingerprints join flakes home on home.id = fingerprints.flake_id
    where failures.flake_id = any(array${sqlList(ids)})
      and fingerprints.repo_id = failures.repo_id and fingerprints.hash = failures.fingerprint
      and failures.flake_id <> coalesce(home.merged_into, home.id)`);
}

async function merge(tx: Db, flakeId: string, intoId: string, reason: 'duplicate' | 'grouping'): Promise<void> {
  const previous = await loadMerges(tx, [flakeId, intoId]);
  const moved = survivorIn(flakeId, previous);
  if (moved === survivorIn(intoId, previous)) return;
  await tx.insert(merges).values({ flakeId: moved, intoId, reason });
  await applyMerges(tx, [moved, intoId], previous, new Map(previous).set(moved, intoId));
}

/** Inside `withRepoLock`. Does nothing if the two are one flake already. */
export function mergeAsDuplicate(tx: Db, duplicateId: string, targetId: string): Promise<void> {
  return merge(tx, duplicateId, targetId, 'duplicate');
}

/** Inside `withRepoLock`. The flake gets its failures back, also those that came while it was merged. */
export async function undoDuplicate(tx: Db, duplicateId: string): Promise<void> {
  const previous = await loadMerges(tx, [duplicateId]);
  const undone = await tx
    .delete(merges)
    .where(and(eq(merges.flakeId, duplicateId), eq(merges.reason, 'duplicate')))
    .returning();
  if (undone.length === 0) return;
  const current = new Map(previous);
  current.delete(duplicateId);
  await applyMerges(tx, [duplicateId], previous, current);
}

/**
 * After a re-ingest has read failures differently: a flake that is left with none leads to the one that has them now,
 * and so keeps its issue. Inside `withRepoLock`.
 */
export async function followMovedFailures(
  tx: Db,
  moves: readonly { from: string | null; to: string | null }[],
): Promise<void> {
  const targets = new Map(moves.flatMap(({ from, to }) => (from && to && from !== to ? [[from, to] as const] : [])));
  if (targets.size === 0) return;
  const emptied = await queryRows<{ id: string }>(
    tx,
    sql`select id from flakes
        where id in ${sqlList(targets.keys())} and merged_into is null
          and not exists (select from failures where failures.flake_id = flakes.id)`,
  );
  for (const { id } of emptied) await merge(tx, id, targets.get(id) ?? id, 'grouping');
}

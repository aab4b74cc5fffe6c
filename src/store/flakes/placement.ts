import { sql } from 'drizzle-orm';
import { digest, hashOf } from '../../group/digest.js';
import { FINGERPRINT_VERSION, type Fingerprint } from '../../group/fingerprint.js';
import { partition } from '../../group/partition.js';
import { describeRule, fingerprintOf, type RunScope } from '../../group/run.js';
import { mergeSeen, type SeenFingerprint, seenIn, type TestedCode } from '../../group/seen-fingerprint.js';
import { isOfSplitTest } from '../../group/split-tests.js';
import type { FailureInput } from '../../model/flake.js';
import type { Rule } from '../../model/rule.js';
import { type Db, queryRows } from '../db.js';
import { sqlList } from './merges.js';
import { keyDigests, type Member, storeGroups } from './placement-groups.js';

/** `flakeId` is null when a rule ignores the failure. */
export type Placement = { flakeId: string | null; fingerprint: string };

/** Stands for the fingerprint of a failure that a rule ignores. */
export const IGNORED = 'ignored';

export type StoredFingerprint = ReturnType<typeof keyDigests> &
  SeenFingerprint & { hash: string; home: string; survivor: string };

/** Selects `StoredFingerprint` rows. */
export const SELECT_FINGERPRINTS = sql`
  select hash, test_key, cause_key, content as fingerprint, sole_author as "soleAuthor", commits, flake_id as home,
    coalesce(flakes.merged_into, flakes.id) as survivor
  from fingerprints join flakes on flakes.id = fingerprints.flake_id`;

/** Changes whenever the same failures could be grouped differently. */
export function methodOf(rules: readonly Rule[]): string {
  const digestOf = (some: Rule[]): string => digest(some.map(describeRule).join());
  const splits = rules.filter(({ action }) => action === 'split');
  const configured = `${FINGERPRINT_VERSION}:${digestOf(rules.filter((rule) => !splits.includes(rule)))}`;
  return splits.length > 0 ? `${configured}+${digestOf(splits)}` : configured;
}

export const differInSplitsAlone = (a: string, b: string): boolean => a !== b && a.split('+')[0] === b.split('+')[0];

/** A failure with no message says little about which part of a splitting flake should keep its id. A test that was split off has the least say. */
export function weightOf(fingerprint: Fingerprint): number {
  if (isOfSplitTest(fingerprint)) return 1e-6;
  return fingerprint.assertion?.text === null ? 0.001 : 1;
}

/** Each failure's hash, and the distinct fingerprints by hash. */
export function hashRun(
  failures: readonly FailureInput[],
  run: RunScope & TestedCode,
  distinct = new Map<string, SeenFingerprint>(),
): [string[], Map<string, SeenFingerprint>] {
  const hashes = failures.map((failure) => {
    const fingerprint = fingerprintOf(failure, run);
    if (!fingerprint) return IGNORED;
    const hash = hashOf(fingerprint);
    distinct.set(hash, mergeSeen(distinct.get(hash), seenIn(fingerprint, run)));
    return hash;
  });
  return [hashes, distinct];
}

/**
 * The stored fingerprints that share a key with these, those that share one with them, and so on. One round is the
 * rule. A recursive query would do it in one always, but Postgres misjudges its cost and spends a second compiling it.
 */
async function loadNeighbours(db: Db, repoId: number, given: SeenFingerprint[]): Promise<StoredFingerprint[]> {
  const found = new Map<string, StoredFingerprint>();
  const asked = new Set<string>();
  const unasked = (keys: (string | null)[]): string[] =>
    [...new Set(keys)].flatMap((key) => (key === null || asked.has(key) ? [] : key));
  let keys = unasked(given.flatMap(({ fingerprint }) => Object.values(keyDigests(fingerprint))));
  while (keys.length > 0) {
    const rows = await queryRows<StoredFingerprint>(
      db,
      sql`${SELECT_FINGERPRINTS} where fingerprints.repo_id = ${repoId}
            and (test_key = any(array${sqlList(keys)}) or cause_key = any(array${sqlList(keys)}))`,
    );
    for (const key of keys) asked.add(key);
    for (const row of rows) found.set(row.hash, row);
    keys = unasked(rows.flatMap((row) => [row.test_key, row.cause_key]));
  }
  return [...found.values()];
}

/** Notes how the run is being placed. */
async function noteMethod(tx: Db, repoId: number, rules: readonly Rule[]): Promise<void> {
  await tx.execute(sql`
    insert into groupings (repo_id, method) values (${repoId}, ${methodOf(rules)})
    on conflict (repo_id) do update set method = '' where groupings.method not in ('', excluded.method)`);
}

/**
 * Finds the flake of each failure of one run, creating and merging flakes as needed. Call it inside `withRepoLock`,
 * before the failures' rows are inserted. It takes two queries if it shows nothing new, and else about seven.
 */
export async function placeFailures(
  tx: Db,
  run: RunScope & TestedCode & { repoId: number },
  failures: readonly FailureInput[],
): Promise<Placement[]> {
  if (failures.length === 0) return [];
  const [hashes, distinct] = hashRun(failures, run);
  await noteMethod(tx, run.repoId, run.rules);
  const known = await queryRows<StoredFingerprint>(
    tx,
    sql`${SELECT_FINGERPRINTS} where fingerprints.repo_id = ${run.repoId} and hash = any(array${sqlList(distinct.keys())})`,
  );
  let survivors = new Map(known.map(({ hash, survivor }) => [hash, survivor]));
  if (known.length < distinct.size || known.some((row) => mergeSeen(row, distinct.get(row.hash) ?? row) !== row)) {
    const members = new Map<string, Member>();
    for (const [hash, seen] of distinct) members.set(hash, { ...seen, home: null, claims: new Map() });
    for (const row of await loadNeighbours(tx, run.repoId, [...distinct.values()])) {
      const seen = mergeSeen(row, distinct.get(row.hash) ?? row);
      const claims = new Map([[row.home, weightOf(row.fingerprint)]]);
      members.set(row.hash, { ...seen, home: row.home, claims, isChanged: seen !== row });
    }
    survivors = await storeGroups(tx, { id: run.repoId }, members);
  }
  return hashes.map((hash) => ({ flakeId: survivors.get(hash) ?? null, fingerprint: hash }));
}

/** The flakes that these failures of one run would join. Null for one that would start a flake, or be ignored. */
export async function matchFailures(
  db: Db,
  repoId: number,
  failures: readonly FailureInput[],
  rules: readonly Rule[],
): Promise<(string | null)[]> {
  if (failures.length === 0) return [];
  const [hashes, distinct] = hashRun(failures, { job: null, branch: null, base: null, pulls: [], rules });
  const stored = await loadNeighbours(db, repoId, [...distinct.values()]);
  const survivors = new Map(stored.map(({ hash, survivor }) => [hash, survivor]));
  for (const group of partition(new Map([...distinct, ...stored.map((row) => [row.hash, row] as const)]))) {
    const survivor = group.map((hash) => survivors.get(hash)).find(Boolean);
    if (survivor) for (const hash of group) survivors.set(hash, survivors.get(hash) ?? survivor);
  }
  return hashes.map((hash) => survivors.get(hash) ?? null);
}

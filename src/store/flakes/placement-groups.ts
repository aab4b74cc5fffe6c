import { sql } from 'drizzle-orm';
import { digest, flakeIdFor } from '../../group/digest.js';
import type { Fingerprint } from '../../group/fingerprint.js';
import { type Claim, lineageOf, settleClaims, survivorIn } from '../../group/lineage.js';
import { keysOf, partition } from '../../group/partition.js';
import type { SeenFingerprint } from '../../group/seen-fingerprint.js';
import { type Db, queryRows } from '../db.js';
import { firstNameOf } from '../repos.js';
import { applyMerges, loadMerges, rowsOf, sqlList } from './merges.js';

export type Member = SeenFingerprint & {
  /** It has been seen in a new place since its row was written. */
  isChanged?: boolean;
  /** The key in its stored row, which an earlier version may have derived otherwise. */
  test_key?: string | null;
  /** The flake that its stored row names. Null if it has no row yet. */
  home: string | null;
  /** The flakes that had it or its failures until now, each with how much that counts. */
  claims: ReadonlyMap<string, number>;
};

type Group = { flakeId: string; hashes: string[] };

/** Outweighs any number of failures: the flake that people know goes on. */
const HAS_ISSUE = 1e9;
/** Outweighs that too, or a maintainer's word that it is a duplicate would be lost. */
const IS_MERGED = 2 * HAS_ISSUE;

export function keyDigests(fingerprint: Fingerprint): { test_key: string | null; cause_key: string | null } {
  const { test, cause } = keysOf(fingerprint);
  return { test_key: test === null ? null : digest(test), cause_key: cause === null ? null : digest(cause) };
}

/** The flakes among `ids` that exist. One that holds no fingerprint is free to be used again. */
async function describeFlakes(tx: Db, ids: string[]): Promise<Map<string, { in_use: boolean; has_issue: boolean }>> {
  const rows = await queryRows<{ id: string; in_use: boolean; has_issue: boolean }>(
    tx,
    sql`select id,
          exists (select from fingerprints where fingerprints.flake_id = flakes.id) as in_use,
          exists (select from flake_issues where flake_issues.flake_id = flakes.id) as has_issue
        from flakes where id in ${sqlList(ids)}`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

function claimsOn(group: number, hashes: string[], members: ReadonlyMap<string, Member>): Claim[] {
  const weights = new Map<string, number>();
  for (const [flakeId, weight] of hashes.flatMap((hash) => [...(members.get(hash)?.claims ?? [])])) {
    weights.set(flakeId, (weights.get(flakeId) ?? 0) + weight);
  }
  return [...weights].map(([flakeId, weight]) => ({ group, flakeId, weight }));
}

async function writeGroups(
  tx: Db,
  repoId: number,
  groups: Group[],
  members: ReadonlyMap<string, Member>,
): Promise<void> {
  const flakeRows = groups.map(({ flakeId, hashes }) => {
    const all = hashes.flatMap((hash) => members.get(hash)?.fingerprint ?? []);
    const kind = all.some((each) => each.kind === 'test') ? 'test' : 'job';
    const issue = all[0]?.issue;
    return typeof issue === 'string' ? { id: flakeId, kind, url: issue } : { id: flakeId, kind, issue };
  });
  await tx.execute(sql`
    insert into flakes (id, repo_id, kind, rule_issue, external_issue)
    select id, ${repoId}::int, kind, issue, url from ${rowsOf(flakeRows, sql`id text, kind text, issue int, url text`)}
    on conflict (id) do update set kind = excluded.kind, rule_issue = excluded.rule_issue,
      external_issue = excluded.external_issue, dirty = flakes.dirty + 1
    where (flakes.kind, flakes.rule_issue, flakes.external_issue)
      is distinct from (excluded.kind, excluded.rule_issue, excluded.external_issue)`);
  const moved = groups.flatMap(({ flakeId, hashes }) =>
    hashes.flatMap((hash) => {
      const member = members.get(hash);
      if (!member) return [];
      const { fingerprint, soleAuthor, commits, test_key } = member;
      const hasOldKey = test_key !== undefined && test_key !== keyDigests(fingerprint).test_key;
      if (member.home === flakeId && !member.isChanged && !hasOldKey) return [];
      return { hash, flake_id: flakeId, content: fingerprint, author: soleAuthor, commits, ...keyDigests(fingerprint) };
    }),
  );
  await tx.execute(sql`
    insert into fingerprints (repo_id, hash, test_key, cause_key, content, flake_id, sole_author, commits)
    select ${repoId}::int, hash, test_key, cause_key, content, flake_id, author, commits
    from ${rowsOf(moved, sql`hash text, test_key text, cause_key text, content jsonb, flake_id text, author text, commits jsonb`)}
    on conflict (repo_id, hash) do update
      set flake_id = excluded.flake_id, test_key = excluded.test_key, sole_author = excluded.sole_author, commits = excluded.commits`);
}

/** Records that revived flakes stand alone again and that absorbed ones point to their heirs. */
async function rewriteMerges(
  tx: Db,
  current: Map<string, string>,
  revived: string[],
  absorbed: [string, string][],
): Promise<void> {
  for (const flakeId of revived) current.delete(flakeId);
  const added: { flake_id: string; into_id: string }[] = [];
  for (const [flakeId, heir] of absorbed) {
    if (lineageOf(heir, current).includes(flakeId)) continue;
    current.set(flakeId, heir);
    added.push({ flake_id: flakeId, into_id: heir });
  }
  await tx.execute(sql`delete from merges where flake_id in ${sqlList(revived)}`);
  await tx.execute(sql`
    insert into merges (flake_id, into_id, reason)
    select flake_id, into_id, 'grouping' from ${rowsOf(added, sql`flake_id text, into_id text`)}
    on conflict (flake_id) do update set into_id = excluded.into_id, reason = excluded.reason`);
}

/**
 * Groups `members` and stores the result, keeping the ids that exist: creates, merges and splits flakes, and moves
 * their failures. `members` must hold every stored fingerprint under each of its keys. Gives each one's surviving flake.
 */
export async function storeGroups(
  tx: Db,
  repo: { id: number },
  members: ReadonlyMap<string, Member>,
): Promise<Map<string, string>> {
  const parts = partition(members);
  const firstName = await firstNameOf(tx, repo.id);
  const ownIds = parts.map((hashes) => hashes.map((hash) => flakeIdFor(firstName, hash)));
  const held = parts.flatMap((hashes, group) => claimsOn(group, hashes, members));
  const known = await describeFlakes(tx, [...ownIds.flat(), ...held.map(({ flakeId }) => flakeId)]);
  const previous = await loadMerges(tx, known.keys());

  const holders = new Set(held.map(({ flakeId }) => flakeId));
  // A flake that once started from one of these fingerprints comes back when they stand apart again.
  const dormant = ownIds.flatMap((ids, group) =>
    ids
      .filter((id) => known.get(id)?.in_use === false && !holders.has(id))
      .map((flakeId) => ({ group, flakeId, weight: 0 })),
  );
  const bonus = (id: string): number => (previous.has(id) ? IS_MERGED : known.get(id)?.has_issue ? HAS_ISSUE : 0);
  // Between equal claims, a flake goes on as the group that it started from.
  const tieBreak = ({ group, flakeId }: Claim): number => (ownIds[group]?.includes(flakeId) ? 1e-4 : 0);
  const claims = held.map((claim) => ({ ...claim, weight: claim.weight + bonus(claim.flakeId) + tieBreak(claim) }));
  const { heirs, absorbed } = settleClaims([...claims, ...dormant], previous);
  const groups = parts.map((hashes, group): Group => {
    const heir = heirs.get(group);
    const unused = ownIds[group]?.find((id) => !known.has(id));
    return { flakeId: heir ?? unused ?? digest(crypto.randomUUID()), hashes };
  });
  await writeGroups(tx, repo.id, groups, members);

  const current = new Map(previous);
  const revived = [...heirs.values()].filter((flakeId) => !holders.has(flakeId));
  const changed = held.filter(({ group, flakeId }) => groups[group]?.flakeId !== flakeId);
  if (changed.length + revived.length > 0) {
    const losers = [...absorbed].map(([id, group]): [string, string] => [id, groups[group]?.flakeId ?? id]);
    await rewriteMerges(tx, current, revived, losers);
    const touched = changed.flatMap(({ group, flakeId }) => [flakeId, groups[group]?.flakeId ?? flakeId]);
    await applyMerges(tx, [...touched, ...revived], previous, current);
  }
  return new Map(groups.flatMap(({ flakeId, hashes }) => hashes.map((hash) => [hash, survivorIn(flakeId, current)])));
}
